-- One row per stratum: its label, a number for it, and when its follow-up ends.
select label, cast(row_number() over (order by label) as integer) as stratum, last_time
from (select stratum as label, cast(max(stop) as double) as last_time from {{ rows }} group by stratum) as labels
