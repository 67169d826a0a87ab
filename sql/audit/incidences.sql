-- One row per model, held-out row and horizon j. risk: the cumulative incidence of the event by then. At each time
-- that is the chance to be free of both so far, times the chance of either now, times the event's share of the hazard.
with times as (
    select
        model, stratum, slot as step_slot,
        own.step as own_step, own.cumulative - own.step as own_before,
        other.step as other_step, other.cumulative - other.step as other_before
    from {{ steps }} as own
    join {{ competing_steps }} as other using (model, stratum, slot)
    where own.step > 0 and slot <= (select max(last_slot) from {{ horizons }})
),
summed as (
    select
        model, patient, stop, j,
        sum(exp(-a * own_before - b * other_before) * (1 - exp(-a * own_step - b * other_step)) * a * own_step / (a * own_step + b * other_step)) as incidence
    from (select model, stratum, patient, stop, exp(eta) as a, exp(competing_eta) as b from {{ predictions }}) as ratios
    join times using (model, stratum)
    join {{ horizons }} on step_slot <= last_slot
    group by model, patient, stop, j
)
select *, coalesce(incidence, 0e0) as risk
from {{ predictions }}
join {{ hazard_at }} using (model, stratum)
left join summed using (model, patient, stop, j)
