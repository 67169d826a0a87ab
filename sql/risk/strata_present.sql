-- One row per stratum that has any of these rows: how many are events.
select stratum, cast(sum(event) as bigint) as events
from {{ rows }}
group by stratum
