-- One row per model, and stratum with events if there are strata: its baseline cumulative hazard at each horizon.
select
    {{ within | commas }}model
    {% for horizon in horizons %}
    , max(case when event_time <= {{ horizon | double }} then cumulative else 0e0 end) as hazard_{{ loop.index0 }}
    {% endfor %}
from {{ baseline }}
group by {{ within | commas }}model
