-- One row per fold and horizon (the layer), subset, slot and status, as tallies.sql takes them.
-- Subsets 0 to 9 are the deciles, and 10 is the whole fold. mean_error: the mean squared error.
with cells as (
    select
        layer, part as decile, slot, status,
        sum(weight) as weight,
        sum(greatest(weight, 0e0)) as patients,
        sum(greatest(weight, 0e0) * risk) as expected,
        sum(weight * {{ error }}) as errors,
        count(case when weight > 0 then 1 end) as n_rows
    from {{ layers }}
    group by 1, 2, 3, 4
)
select
    *,
    case when status > 0 then errors / weight else 0e0 end as mean_error,
    {{ sql.unpivot({"subset": ["decile", "10"]}) }}
from cells
