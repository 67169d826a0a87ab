-- One row per model: its baseline cumulative hazard at each horizon.
select
    model
    {% for horizon in horizons %}
    , max(case when event_time <= {{ horizon | double }} then cumulative else 0e0 end) as hazard_{{ loop.index0 }}
    {% endfor %}
from {{ baseline }}
group by model
