-- One row per model, horizon j, group of its held-out rows, and time by then of an event of either kind. The
-- Kaplan–Meier chance to be free of both is the product of the steps.
-- fall: how far it falls at this time, per unit of weight of the events.
with ends as (
    select
        model, stratum, {{ group }} as decile, slot,
        sum(weight) as weight,
        sum(event * weight) as death_weight,
        sum({{ "(event + competing)" if competing else "event" }} * weight) as ended_weight
    from {{ predictions }}
    group by 1, 2, 3, 4
    {% if late_entry %}
    union all select model, stratum, {{ group }}, entry_slot, -weight, 0e0, 0e0 from {{ predictions }}
    {% endif %}
),
followed as (
    select
        model, j, decile, last_slot, slot,
        sum(death_weight) as death_weight,
        sum(ended_weight) as ended_weight,
        sum(sum(weight)) over (partition by model, j, decile order by slot desc rows unbounded preceding) as at_risk
    from ends
    join {{ hazard_at }} using (model, stratum)
    group by model, j, decile, last_slot, slot
),
steps as (
    select model, j, decile, slot, death_weight, at_risk, ln(greatest(1 - ended_weight / at_risk, 1e-300)) as log_step
    from followed
    where ended_weight > 0 and slot <= last_slot
)
select *, exp(coalesce(sum(log_step) over earlier, 0e0)) / at_risk as fall
from steps
window earlier as (partition by model, j, decile order by slot rows between unbounded preceding and 1 preceding)
