-- One row per row of a sample of the patients, drawn by their tags: a share of those with an event, and a share
-- of the others. Whoever shares a bucket is compared in pairs.
-- has_event, follow_up: the patient's. is_first: their first row. is_last: that of their last event, or else their last.
with drawn as (
    select
        cohort.*,
        {{ entry }} as start,
        patients.tag,
        patients.tag % {{ buckets }} as bucket,
        patients.event as has_event
    from {{ rows }} as cohort
    join (
        select patient, event, tag
        from {{ patients }}
        where tag < 2147483648 * case when event = 1 then {{ event_share | double }} else {{ other_share | double }} end
    ) as patients on cohort.{{ key }} = patients.patient
)
select
    *,
    {% if repeated %}
    sum(stop - start) over (partition by patient) as follow_up,
    row_number() over (partition by patient order by stop) = 1 as is_first,
    row_number() over (partition by patient order by event desc, stop desc) = 1 as is_last
    {% else %}
    stop - start as follow_up,
    true as is_first,
    true as is_last
    {% endif %}
from drawn
