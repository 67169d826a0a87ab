-- One row per event time, over all strata. g: 1 - the unweighted Kaplan–Meier curve just before it, or else the time
-- since the first event.
with ends as (
    select slot, stop, event, 1 as leaving from {{ cohort }}
    union all
    select entry_slot, entry, 0, -1 from {{ cohort }} where entry_slot > 0
),
risk_sets as (
    select
        slot,
        max(case when event = 1 then stop end) as time,
        sum(event) / nullif(sum(sum(leaving)) over (order by slot desc rows unbounded preceding), 0) as dying
    from ends
    group by slot
)
select
    slot,
    time,
    {% if transform == "km" %}
    1 - exp(coalesce(sum(ln(greatest(1 - dying, 1e-300))) over (order by slot rows between unbounded preceding and 1 preceding), 0e0)) as g
    {% else %}
    time - min(time) over () as g
    {% endif %}
from risk_sets
where time is not null
