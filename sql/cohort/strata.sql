-- One row per stratum, up to a limit: its label, and when its follow-up ends.
select stratum as label, cast(max(stop) as double) as last_time
from {{ rows }}
group by stratum
limit {{ limit }}
