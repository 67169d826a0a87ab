-- One row per interval of the strata that a small table lists, with that table's columns.
select {{ sql.is_small("listed") }} *
from {{ rows }} as intervals
join {{ strata }} as listed using (stratum)
