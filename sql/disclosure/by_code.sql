-- One row per code that an analysed patient has: how many have it, and their events.
-- With `scales`, the sums of powers of their values in SDs from the mean, as in cells.sql.
-- They decide what the page hides, and never appear on it.
with patients as (
    select person, {{ "max(event) as event" if by_patient else "event" }}
    from {{ rows }}
    {{ "group by person" if by_patient }}
),
held as (
    select {{ sql.is_small("scales") if scales }}
        entries.code,
        {{ "(entries.value - scales.mean) / scales.sd" if scales else "0e0" }} as deviation,
        patients.event
    from {{ entries }} as entries
    join patients on patients.person = entries.person
    {{ "join %s as scales on scales.code = entries.code" | format(scales) if scales }}
)
select
    code,
    {% if scales %}
    sum(deviation * deviation) as squares,
    sum(deviation * deviation * deviation * deviation) as fourths,
    {% endif %}
    count(*) as patients,
    cast(sum(event) as bigint) as events
from held
group by code
