-- One row per unit and cell of a grid of time and prediction, on which the influence on a concordance is taken.
-- Time has 31 steps of equally many events, and its key is that of macros/columns.sql.
select
    layer, part, status, unit,
    cast(case when status = 3 then 63 else 2 * ceil(31 * progress - 1e-9) + cast(status <> 1 as integer) end as integer) as time_key,
    cast(floor({{ level }}) as bigint) as level,
    sum(weight) as weight,
    sum(weight * weight) as squares,
    sum(weight * uncensored) as uncensored
from {{ rows }}
join {{ censoring }} using (layer, stratum, slot)
group by 1, 2, 3, 4, 5, 6
