{% from "macros/running.sql" import running_total %}
-- One row per distinct exit time.
-- slot: how many event times lie at or before it. Risk sets change only there, so sums are kept by slot.
with times as (
    select stop, max(event) as has_event, floor(16 * log2(1 + greatest(stop, 0))) as bucket
    from {{ rows }}
    group by stop
)
select stop, cast(running as integer) as slot
from ({{ running_total("times", "has_event", "stop") }}) as counted
