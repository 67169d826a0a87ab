-- One row per horizon j: the slot that it falls in.
select j, horizon, share, coalesce(max(case when time <= horizon then slot end), 0) as last_slot
from {{ slots }}
cross join {{ times }}
group by j, horizon, share
