-- One row per cell and subset that gets an interval, for the cells inside that subset or else for those outside it.
-- A tenth's interval owes nothing to the cells outside it.
select layer, subset, unit, slot, status, weight, squares, stands_for
from {{ cells }}
join {{ wanted }} using (layer)
where tabulated and {{ "(subset = tenth or (subset >= 10 and subset < 10 + band))" if inside else "subset >= 10 + band" }}
