-- One row per entry or exit that has a linear predictor, with its slot and its risk at each horizon.
-- outcome: 0 if censored, 1 for the event and 2 for a competing one.
select
    {{ carried | commas }}stop, slot, weight, cast(event as tinyint) as outcome
    {% for h in horizons %}, incidence_{{ h }} as risk_{{ h }}{% endfor +%}
from {{ ends }} as ends
join {{ slots }} as slots using (stop)
where eta is not null
