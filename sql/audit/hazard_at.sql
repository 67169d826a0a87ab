-- For each model and horizon j: the baseline cumulative hazard of its training patients by then.
select model as item, j, 'hazard_at' as quantity, max(case when slot <= last_slot then cumulative else 0e0 end) as value
from (select * from {{ hazard }} where model in ({{ models | join(", ") }})) as hazard
cross join {{ horizons }}
group by model, j
