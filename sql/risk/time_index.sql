{% from "macros/running.sql" import running_total %}
-- One row per distinct exit time, in each stratum if there are any.
-- slot: how many event times lie at or before it. Risk sets change only there, so sums are kept by slot.
-- The count runs on from one stratum to the next, and one more, for the exits before that stratum's first event.
with times as (
    select
        {{ within | commas }}stop,
        max(event) as has_event,
        {{ "sum(event) as events," if within }}
        {{ "16384e0 * stratum + " if within }}floor(16 * log2(1 + greatest(stop, 0))) as bucket
    from {{ rows }}
    group by {{ within | commas }}stop
)
select {{ "stratum, events, " if within }}stop, cast(running{{ " + stratum" if within }} as integer) as slot
from ({{ running_total("times", "has_event", "stop") }}) as counted
