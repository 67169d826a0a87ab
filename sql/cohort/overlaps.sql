-- One row: how many start/stop rows begin before the same patient's previous row ends.
select count(case when entry < previous_stop then 1 end) as overlapping
from (select entry, lag(stop) over (partition by patient order by entry, stop) as previous_stop from {{ rows }}) as rows
