-- For each penalised model: how far any column of a whole term is from its optimality condition, per unit of weight
-- and standard deviation. With C the covariance of the term's columns, its size is sqrt(b' C b). Its score equals
-- (lasso / size + ridge) C b, or if b is 0, then its pull, sqrt(score' C⁻¹ score), is at most the lasso's penalty.
with scored as (
    select item, term, j, beta, lasso, ridge, slack, value / weight as score, 1 - 1 / n_rows as over_n
    from {{ penalties }}
    join (select * from {{ likelihoods }} where quantity = 'score') as scores using (item, j)
    join {{ totals }} on model = item
),
products as (
    select
        item, term, i as j,
        sum(covariance * over_n * beta) as c_beta,
        sum(inverse / over_n * score) as inverse_score,
        sqrt(max(case when i = j then covariance * over_n end)) as spread
    from scored
    join {{ covariances }} using (term, j)
    group by item, term, i
),
measured as (
    select
        *,
        sqrt(abs(sum(beta * c_beta) over (partition by item, term))) as size,
        sqrt(abs(sum(score * inverse_score) over (partition by item, term))) as pull
    from scored
    join products using (item, term, j)
)
select
    item,
    0 as j,
    'term_violation' as quantity,
    max(greatest(abs(case
        when size > 0 then score - (lasso / size + ridge) * c_beta
        when pull > lasso then score * (1 - lasso / pull)
        else 0e0
    end) / spread - slack, 0e0)) as value
from measured
group by item
