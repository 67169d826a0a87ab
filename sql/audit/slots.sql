-- One row per time at which a row starts or stops. slot: how many times of events, of either kind, there have been by then.
-- So a row is at risk at the s-th event time when its entry's slot < s <= its stop's slot.
with times as (
    select time, max(event) as has_event
    from (
        select stop as time, {{ "event + competing as " if competing }}event from {{ rows }}
        {{ "union all select entry, 0 from " ~ rows if late_entry }}
    ) as ends
    group by time
)
select time, cast(running as integer) as slot
from (
    {{ audit.running("times", "has_event", "time", "floor(255 * time / " ~ figure(longest) ~ ")") }}
) as counted
