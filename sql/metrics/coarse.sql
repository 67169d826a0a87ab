-- One row per unit and cell of a grid of time and prediction, on which the influence on a concordance is taken.
-- An event pairs with the cells of a greater time key: its own step's censored, and all of the later steps.
select
    layer, part, status, unit,
    case when status = 3 then 63 else 2 * coalesce(step, case when slot = 0 then 0 else 31 end) + cast(status <> 1 as integer) end as time_key,
    cast(floor({{ level }}) as bigint) as level,
    sum(weight) as weight,
    sum(weight * weight) as squares,
    sum(weight * uncensored) as uncensored
from {{ rows }}
left join {{ steps }} using (layer, stratum, slot)
group by 1, 2, 3, 4, 5, 6
