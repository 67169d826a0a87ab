-- For each model, horizon and decile: the mean predicted risk, the Kaplan–Meier risk, the events by then and the rows
-- followed past it. The Kaplan–Meier risk is unknown once follow-up has ended with survivors.
with remaining as (
    select model, j, stratum as decile, exp(sum(case when slot <= last_slot then log_step else 0e0 end)) as remaining
    from {{ steps }}
    cross join {{ horizons }}
    group by model, j, stratum
),
by_decile as (
    select
        model, j, decile,
        1 - sum(weight * survival) / sum(weight) as predicted,
        cast(count(case when died then 1 end) as double) as deaths,
        cast(count(case when followed then 1 end) as double) as at_risk
    from {{ forecasts }}
    group by model, j, decile
),
compared as (
    select *, case when at_risk > 0 or remaining < 1e-12 then 1 - coalesce(remaining, 1e0) end as observed
    from by_decile
    left join remaining using (model, j, decile)
)
select model as item, 10 * j + decile as j, {{ audit.quantities(["predicted", "observed", "deaths", "at_risk"]) }}
from compared
