-- One row per model, with what its likelihood gave.
select
    item as model,
    max(case when quantity = 'loglik' then value end) as loglik,
    max(case when quantity = 'saturated' then value end) as saturated,
    max(case when quantity = 'score_z' then value end) as score_z,
    max(case when quantity = 'n_rows' then value end) as n_rows,
    max(case when quantity = 'weight' then value end) as weight,
    max(case when quantity = 'death_weight' then value end) as death_weight
from {{ likelihoods }}
group by item
