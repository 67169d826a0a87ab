-- One row per model and slot.
-- cumulative: the baseline cumulative hazard. spared: the part of this slot's step that Efron's method
-- spares the events themselves. a, b, c: the weights of the risk-set means in the information.
with steps as (
    select
        {{ within | commas }}model,
        slot,
        sum(eta - share * ln(denominator)) as loglik,
        sum(share / denominator) as step,
        sum(share * f / denominator) as spared,
        sum(share / denominator / denominator) as a,
        sum(share * f / denominator / denominator) as b,
        sum(share * f * f / denominator / denominator) as c
    from {{ denominators }}
    group by {{ within | commas }}model, slot
)
select
    *,
    sum(step) over (
        partition by {{ within | commas }}model order by slot rows between unbounded preceding and current row
    ) as cumulative
from steps
