-- The held-out rows under the stored calibration slope. If it is right, a Newton step along eta has length 0.
select model, stratum, entry_slot, slot, event, weight, {{ audit.bounded("slope * (eta - centre)") }} as eta, eta - centre as z
from {{ predictions }}
join {{ slopes }} using (model)
join (select model, avg(eta) as centre from {{ predictions }} group by model) as centres using (model)
