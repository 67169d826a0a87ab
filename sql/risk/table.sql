-- One row per interval, with its slot. Stored in this order, rows that follow each other add to the same sums.
-- tied, with strata: whether it is one of several events at one time that Efron's method will split.
select intervals.*, times.slot{{ ", event = 1 and times.events > 1 and " ~ (ties == "efron") ~ " as tied" if within }}
from {{ rows }} as intervals
join {{ times }} as times on intervals.stop = times.stop{{ " and intervals.stratum = times.stratum" if within }}
{{ sql.clustered_by("slot" if within else "fold, slot") }}
