-- For each model, horizon and decile: the mean predicted risk, the observed risk, the events by then and the rows
-- that are followed. The observed risk is unknown once follow-up has ended with survivors.
with by_decile as (
    select
        model, j, decile,
        sum(weight * risk) / sum(weight) as predicted,
        cast(count(case when died then 1 end) as double) as deaths,
        cast(count(case when followed then 1 end) as double) as at_risk
    from {{ forecasts }}
    group by model, j, decile
),
compared as (
    select *, case when at_risk > 0 or remaining < 1e-12 then coalesce(incidence, 0e0) end as observed
    from by_decile
    left join {{ observed }} using (model, j, decile)
)
select model as item, 10 * j + decile as j, {{ audit.quantities(["predicted", "observed", "deaths", "at_risk"]) }}
from compared
