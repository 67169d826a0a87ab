-- One row per patient, where there is no id and so each row is a patient.
-- digest: the MD5 of the seed and the row's values. Its numbers are first mixed into one, whose exponent and
-- leading 50 bits every engine prints alike.
with mixed as (
    select
        *,
        0e0 {% for run in numbers | batch(50) %} + (0e0{% for column, multiplier in run %} + coalesce(cast({{ column }} as double), -1e0) * {{ multiplier | double }}{% endfor %}){% endfor %} as mix
    from {{ rows }}
),
sized as (
    select *, cast(floor(log2(abs(mix) + 1e-100)) as integer) as bits from mixed
),
spelled as (
    select
        *,
        concat_ws(
            ':', {{ salt | text }}, cast(bits as string), cast(cast(floor(mix / power(2e0, bits - 50)) as bigint) as string)
            {{ ([""] + texts) | join(", ") }}
        ) as content
    from sized
)
select row_id, {{ sql.digest("content") }} as digest, {{ (keys + ["event"]) | join(", ") }}
from spelled
