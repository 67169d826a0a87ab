-- One row per model, stratum and horizon j: the baseline cumulative hazard of its training patients by then.
-- Held-out rows are judged at these horizons only, so not at all if the training patients lack their stratum.
select model, stratum, j, horizon, share, last_slot, max(case when slot <= last_slot then cumulative else 0e0 end) as hazard
from {{ steps }}
cross join {{ horizons }}
{% if strata %}
-- Nor are they judged beyond the end of their stratum's follow-up.
join {{ strata }} using (stratum)
where horizon <= last_time
{% endif %}
group by model, stratum, j, horizon, share, last_slot
