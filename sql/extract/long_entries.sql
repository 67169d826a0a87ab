-- One row per patient and code, in that order. Of a pair that repeats, one row is kept. A missing value is NaN.
with numbered as (
    select codes.written, kept.code
    from {{ codes }} as codes
    join {{ kept }} as kept on codes.name = cast(kept.name as string)
),
pairs as (
    select {{ sql.is_small("numbered") }}
        cast(persons.person as bigint) * {{ 2 ** bits }} + numbered.code as pair
        {{ ", coalesce(cast(" ~ value ~ " as double), cast('NaN' as double)) as value" if valued }}
    from {{ rows }} as entries
    join numbered on entries.{{ code }} = numbered.written
    join (select written, person from {{ persons }} where person is not null) as persons
        on entries.{{ person }} = persons.written
),
followed as (
    select *, lag(pair) over in_turn as previous
    {{ sql.from_in_order("pairs", "pair", "in_turn") }}
)
select
    cast({{ sql.shift_right("pair", bits) }} as integer) as person,
    cast(pair & {{ 2 ** bits - 1 }} as integer) as code
    {{ ", value" if valued }}
from followed
where previous is null or previous <> pair
