-- One row: the sum, over clusters or else patients, of their squared score residual along the model's direction.
-- A row's residual is z less the risk set's mean at its own event, less the same at every event time that it was at
-- risk for, times the events expected of it then.
with means as (
    -- A slot's score is its deaths' weighted z, less their weight times the risk set's mean.
    select stratum, slot, (death_z - score_z) / death_weight as mean_z
    from (select stratum, slot, sum(weight * z) as death_z from {{ scored }} where event = 1 group by stratum, slot) as deaths
    join {{ hazard }} as hazard using (stratum, slot)
),
exposed as (
    select
        unit, event, own.weight, own.eta, z, coalesce(mean_z, 0e0) as mean_z,
        h.cumulative - event * h.spared{{ " - e.cumulative" if late_entry }} as exposure,
        h.cumulative_z - event * h.spared_z{{ " - e.cumulative_z" if late_entry }} as exposure_z
    from {{ scored }} as own
    left join means on means.stratum = own.stratum and means.slot = own.slot
    join {{ hazard }} as h on h.stratum = own.stratum and h.slot = own.slot
    {{ "join " ~ hazard ~ " as e on e.stratum = own.stratum and e.slot = own.entry_slot" if late_entry }}
),
units as (
    select sum(weight * (event * (z - mean_z) - exp(eta) * (z * exposure - exposure_z))) as residual
    from exposed
    group by unit
)
select {{ item }} as item, 0 as j, 'squared_residuals' as quantity, sum(residual * residual) as value
from units
