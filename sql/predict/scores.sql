{% from "macros/scoring.sql" import bounded_exp, survival %}
-- One row per patient: the linear predictor, the relative risk, and survival at each horizon.
select
    {{ columns | join(", ") }}{{ ", " if columns }}
    lp,
    {{ bounded_exp("lp", 700) }} as risk
    {% for hazard in hazards %}
    , {{ survival(hazard | double) }} as survival_{{ loop.index0 }}
    {% endfor %}
from {{ rows }}
{{ "order by row_id" if ordered }}
