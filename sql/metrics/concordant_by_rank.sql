{% from "macros/metrics.sql" import by_model, time_key %}
-- One row per model: the comparable pairs in which the event has the higher eta, plus half of those tied in eta.
-- For unweighted rows on DuckDB, whose `rank` can order a window's frame by a second column.
with ranked as (
    select
        event
        {% for m in range(count) %}
        , rank(order by eta_{{ m }}) over later - 1 as eta_{{ m }}
        {% endfor %}
    from {{ scored }}
    window later as (order by {{ time_key() }} desc range between unbounded preceding and 1 preceding)
),
lower as (
    select model, sum(eta) as pairs
    from ({{ by_model("(select * from ranked where event = 1)", count, ["event"]) }})
    group by model
),
-- Only an eta that some event has can tie.
alike as (
    {% for m in range(count) %}
    select {{ m }} as model, eta_{{ m }} as eta, {{ time_key() }} as time_key, count(*) as n_rows, sum(event) as events
    from {{ scored }}
    where eta_{{ m }} in (select eta_{{ m }} from {{ scored }} where event = 1)
    group by all
    {{ "union all" if not loop.last }}
    {% endfor %}
),
tied as (
    select
        model,
        events * sum(n_rows) over (
            partition by model, eta order by time_key desc rows between unbounded preceding and 1 preceding
        ) as pairs
    from alike
)
select model, sum(weight) as weight
from (select model, cast(pairs as double) as weight from lower union all select model, pairs / 2e0 from tied)
group by model
