-- One row per patient, where there is no id and so each row is a patient.
-- digest: the MD5 of the seed and the row's values. Engines print numbers differently, so the numbers are first
-- mixed into one double, whose exponent and leading 50 bits are whole numbers.
with mixed as (
    select
        *,
        {% for run in multipliers | batch(50) %}
        {{ "+ " if not loop.first }}({% for column, multiplier in run %}{{ " + " if not loop.first }}coalesce(cast({{ column }} as double), -1e0) * {{ multiplier | double }}{% endfor %})
        {% endfor %}
        as mix
    from {{ rows }}
),
sized as (
    select *, cast(floor(log2(abs(mix) + 1e-100)) as integer) as bits from mixed
),
spelled as (
    select
        *,
        concat_ws(
            ':',
            {{ salt | text }},
            cast(bits as string),
            cast(cast(floor(mix / power(2e0, bits - 50)) as bigint) as string)
            {{ ([""] + texts) | join(", ") }}
        ) as content
    from sized
)
select row_id as patient, {{ sql.digest("content") }} as digest, {{ (keys + ["event"]) | join(", ") }}, 1 as n_rows
from spelled
