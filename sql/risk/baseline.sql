-- One row per model and event time, in each stratum if there are any: the baseline cumulative hazard.
with timed as (
    select hazard.*, times.stop as event_time
    from {{ hazard }} as hazard
    join (select slot, max(stop) as stop from {{ rows }} where event = 1 group by slot) as times
        on hazard.slot = times.slot
),
by_model as (
    select
        {{ within | commas }}event_time,
        {{ sql.unpivot({"model": numbers, "step": "step" | numbered(suffixes), "cumulative": "cumulative" | numbered(suffixes)}) }}
    from timed
)
select {{ within | commas }}model, event_time, cumulative
from by_model
where step > 0
