-- One row per model and group of rows that enter and leave together: its weighted sums. risk is weight * exp(eta).
select
    model, stratum, entry_slot, slot, event,
    count(*) as n_rows,
    sum(weight) as weight,
    sum(weight * eta) as eta,
    sum(weight * z) as z,
    sum(weight * exp(eta)) as risk,
    sum(weight * exp(eta) * z) as risk_z,
    sum(weight * exp(eta) * z * z) as risk_zz
from {{ predictions }}
group by model, stratum, entry_slot, slot, event
