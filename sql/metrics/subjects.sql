-- One row per entry or exit that has a linear predictor, with its slot.
select ends.*, slots.slot
from {{ ends }} as ends
join {{ slots }} as slots on ends.stop = slots.stop
where eta is not null
