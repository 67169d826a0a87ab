{% from "macros/running.sql" import running_total %}
-- One row per event time, over all strata.
-- g: 1 - Kaplan–Meier just before it, unweighted as in R's cox.zph; or the time since the first event.
-- share: of all events, those before it and half of its own.
with times as (
    select
        stop,
        sum(sign({{ weight }})) as leaving,
        sum(event) as events,
        sum(event * {{ weight }}) as weight,
        -floor(16 * log2(1 + greatest(stop, 0))) as bucket
    from {{ rows }}
    group by stop
),
risk_sets as (
    -- Where everyone at risk dies, a tiny number stands for 0, which has no logarithm.
    select stop, events, weight, ln(greatest(1 - events / running, 1e-300)) as log_step
    from ({{ running_total("times", "leaving", "stop desc") }}) as followed
    where events > 0
)
select
    stop,
    events,
    weight,
    {{ "1 - exp(coalesce(sum(log_step) over earlier, 0e0))" if transform == "km" else "stop - min(stop) over ()" }} as g,
    (coalesce(sum(events) over earlier, 0) + 5e-1 * events) / sum(events) over () as share
from risk_sets
window earlier as (order by stop rows between unbounded preceding and 1 preceding)
