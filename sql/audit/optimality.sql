-- For each penalised model, per unit of weight and standard deviation:
-- violation: how far any column is from its optimality condition. The score, less the ridge's pull, equals the lasso's
-- penalty with the coefficient's sign, or lies within it if the coefficient is 0. On a path over codes, only what
-- lies beyond the `slack` counts, which is the recorded tolerance times the penalizer.
-- radial_violation: the same conditions, summed with the coefficients as weights, which needs no score by column.
-- In that sum a whole term counts as one column, with a negative j and its size for a coefficient.
with spread as (
    select item, j, beta, lasso, ridge, slack, standardized, weight, score_z, sd * sqrt(1 - 1 / n_rows) as spread
    from {{ penalties }}
    join {{ totals }} on model = item
),
penalised as (
    select
        *,
        weight * lasso * power(spread, standardized) as l1,
        weight * slack * power(spread, standardized) as allowed,
        weight * ridge * power(spread, 2 * standardized) * beta as pull
    from spread
)
select
    item,
    0 as j,
    'violation' as quantity,
    max(
        greatest(case when beta = 0 then abs(value) - l1 else abs(value - pull - l1 * sign(beta)) end - allowed, 0e0)
        / nullif(weight * spread, 0e0)
    ) as value
from penalised
join {{ likelihoods }} using (item, j)
where quantity = 'score'
group by item
union all
select
    item,
    0,
    'radial_violation',
    (max(score_z) - sum(l1 * abs(beta) + pull * beta)) / greatest(sum(weight * spread * abs(beta)), 1e-300)
from penalised
group by item
