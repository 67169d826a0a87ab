-- One row per interval, with its slot. Stored by fold and slot, rows that follow each other add to the same sums.
select intervals.*, times.slot
from {{ rows }} as intervals
join {{ times }} as times on intervals.stop = times.stop{{ " and intervals.stratum = times.stratum" if within }}
{{ sql.clustered_by("fold, slot") }}
