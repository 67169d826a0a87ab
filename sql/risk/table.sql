-- One row per interval, with its slot.
select intervals.*, times.slot
from {{ rows }} as intervals
join {{ times }} as times on intervals.stop = times.stop
