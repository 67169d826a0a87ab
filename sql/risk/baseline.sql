-- One row per model and event time, in each stratum if there are any: the baseline cumulative hazard.
select {{ within | commas }}model, stop as event_time, cumulative
from {{ hazard }} as hazard
join (select slot, max(stop) as stop from {{ rows }} where event = 1 group by slot) as times
    on hazard.slot = times.slot
where step > 0
