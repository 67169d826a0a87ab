-- One row per subgroup with events: its Kaplan–Meier survival at each horizon h.
select
    subgroup
    {% for horizon in horizons %}
    , exp(sum(case when stop <= {{ horizon | double }} then log_step else 0e0 end)) as survival_{{ loop.index0 }}
    {% endfor %}
from {{ steps }}
group by subgroup
