-- One row per patient and code, in that order. Of a pair that repeats, one row is kept. An empty value is
-- 1 for a code that takes none, and otherwise NaN.
with numbered as (
    select codes.written, kept.code, case when kept.valueless = 1 then 1e0 else cast('NaN' as double) end as when_empty
    from {{ codes }} as codes
    join {{ kept }} as kept on codes.name = cast(kept.name as string)
),
pairs as (
    select {{ sql.is_small("numbered") }}
        cast(persons.person as bigint) * {{ 2 ** bits }} + numbered.code as pair
        {{ ", coalesce(cast(" ~ value ~ " as double), numbered.when_empty) as value" if valued }}
    from {{ rows }} as entries
    join numbered on entries.{{ code }} = numbered.written
    join (select written, person from {{ persons }} where person is not null) as persons
        on entries.{{ person }} = persons.written
),
followed as (
    {% if dialect == "spark" %}
    select *, lag(pair) over (partition by {{ sql.shift_right("pair", bits) }} order by pair) as previous from pairs
    {% else %}
    select *, lag(pair) over () as previous from (from pairs order by pair)
    {% endif %}
)
select
    cast({{ sql.shift_right("pair", bits) }} as integer) as person,
    cast(pair & {{ 2 ** bits - 1 }} as integer) as code
    {{ ", value" if valued }}
from followed
where previous is null or previous <> pair
