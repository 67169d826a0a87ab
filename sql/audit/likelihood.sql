-- For each model: its log likelihood and that of the saturated model, its score along its direction, the Newton step
-- along it, and the size of its sample.
with totals as (
    select
        model,
        sum(loglik) as loglik,
        sum(saturated) as saturated,
        sum(score_z) as score_z,
        sum(score_z) / nullif(sum(information_z), 0e0) as newton_step,
        sum(eta) / sum(weight) as mean_eta,
        cast(sum(n_rows) as double) as n_rows,
        sum(weight) as weight,
        sum(death_weight) as death_weight
    from {{ hazard }}
    group by model
)
select
    model as item,
    0 as j,
    {{ audit.quantities(["loglik", "saturated", "score_z", "newton_step", "mean_eta", "n_rows", "weight", "death_weight"]) }}
from totals
