{% from "macros/running.sql" import running_total %}
-- One row per distinct time of entry or exit. slot: how many times of an event of either kind lie at or before it.
with times as (
    select stop, max(sign(outcome)) as has_event, floor(16 * log2(1 + greatest(stop, 0))) as bucket
    from {{ ends }}
    group by stop
)
select stop, cast(running as integer) as slot
from ({{ running_total("times", "has_event", "stop") }}) as counted
