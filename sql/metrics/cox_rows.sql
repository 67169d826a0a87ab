{% from "macros/scoring.sql" import bounded_exp %}
-- The rows of each layer that is still being fitted, with their linear predictor and hazard ratio in that fit.
select *, {{ bounded_exp("fitted", 200) }} as ratio
from (
    select *, {% for x in columns %}{{ x }} * beta_{{ x }}{{ " + " if not loop.last }}{% endfor %} as fitted
    from {{ rows }}
    join {{ coefficients }} using (layer)
) as joined
