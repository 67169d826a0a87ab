-- For each unpenalised model, with its stored covariance V:
-- statistic: score' V score, which is 0 only at the maximum. unit_statistic: the same for weights of mean 1.
-- covariance_error: the direction was d = V u, so information × d must give u back. This is the largest element of
-- V (information × d - u), in standard errors.
with scores as (
    select item, j, value from {{ likelihoods }} where quantity = 'score'
),
statistics as (
    select tested.item, sum(a.value * v.value * b.value) as statistic
    from {{ covariances }} as v
    join {{ tested }} as tested using (covariance)
    join scores as a on a.item = tested.item and a.j = v.i
    join scores as b on b.item = tested.item and b.j = v.j
    group by tested.item
),
gaps as (
    select item, covariance, j, value - u as gap
    from {{ likelihoods }}
    join {{ probes }} using (item, j)
    where quantity = 'information'
),
errors as (
    select item, i, sum(v.value * gap) / sqrt(max(case when i = j then v.value end)) as error
    from {{ covariances }} as v
    join gaps using (covariance, j)
    group by item, i
)
select item, 0 as j, 'statistic' as quantity, statistic as value from statistics
union all
select item, 0, 'unit_statistic', statistic * n_rows / weight from statistics join {{ totals }} on model = item
union all
select item, 0, 'covariance_error', max(abs(error)) from errors group by item
