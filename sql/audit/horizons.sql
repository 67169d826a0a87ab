-- One row per horizon j: the slot that it falls in. A row is followed past it if entry <= horizon < stop.
select j, horizon, share, coalesce(max(case when time <= horizon then slot end), 0) as last_slot
from {{ slots }}
cross join {{ times }}
group by j, horizon, share
