-- One row per model, group of its held-out rows, and event time. Kaplan–Meier survival is the product of the steps.
-- fall: how far it falls at this time, per unit of weight of the events.
with ends as (
    select model, {{ stratum }} as stratum, slot, weight, event * weight as death_weight from {{ predictions }}
    {% if late_entry %}
    union all select model, {{ stratum }}, entry_slot, -weight, 0e0 from {{ predictions }}
    {% endif %}
),
followed as (
    select
        model, stratum, slot,
        sum(death_weight) as death_weight,
        sum(sum(weight)) over (partition by model, stratum order by slot desc rows unbounded preceding) as at_risk
    from ends
    group by model, stratum, slot
),
steps as (
    select model, stratum, slot, at_risk, ln(greatest(1 - death_weight / at_risk, 1e-300)) as log_step
    from followed
    where death_weight > 0
)
select *, exp(coalesce(sum(log_step) over earlier, 0e0)) / at_risk as fall
from steps
window earlier as (partition by model, stratum order by slot rows between unbounded preceding and 1 preceding)
