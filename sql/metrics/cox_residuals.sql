-- The rows of a fit of eta alone, each with its score residual. Under Efron's method, tied events are spared part of
-- their own slot's hazard.
with by_slot as (
    select
        layer, part, slot,
        sum(share * mean_sum_eta) / nullif(sum(share), 0e0) as centre,
        sum(share / denominator) as step,
        sum(share / denominator * mean_sum_eta) as step_eta,
        sum(share / denominator * f) as spared,
        sum(share / denominator * f * mean_sum_eta) as spared_eta
    from (
        select layer, part, slot, share, denominator, f, mean_sum_eta from {{ factors }}
        union all
        select distinct layer, part, slot, 0e0, 1e0, 0e0, 0e0 from {{ rows }}
    ) as every_slot
    group by layer, part, slot
),
hazards as (
    select *, sum(step) over earlier as hazard, sum(step_eta) over earlier as hazard_eta
    {{ sql.from_in_order("by_slot", "slot", "earlier", ["layer", "part"]) }}
)
select
    layer, unit, weight,
    case when status = 1 then eta - centre + ratio * (eta * spared - spared_eta) else 0e0 end
        - ratio * (eta * hazard - hazard_eta) as residual
from {{ rows }}
join hazards using (layer, part, slot)
