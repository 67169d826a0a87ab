-- One row: the rows that have a linear predictor, the last slot, and the spread of whatever ranks the patients.
-- At each horizon, the last slot by then, the mean risk and how many rows have one.
select
    count(*) as n_rows,
    max(slot) as last_slot,
    stddev_pop(eta) as spread
    {% for h, horizon in enumerate(horizons) %}
    , coalesce(max(case when stop <= {{ horizon | double }} then slot end), 0) as slot_{{ h }}
    , count(risk_{{ h }}) as n_rows_{{ h }}
    , sum(weight * risk_{{ h }}) / sum(weight + 0 * risk_{{ h }}) as risk_{{ h }}
    , stddev_pop(ln(risk_{{ h }} + 1e-12)) as spread_{{ h }}
    {% endfor %}
from {{ rows }}
where weight > 0
