{% from "macros/scoring.sql" import is_finite %}
-- One row per patient. lp: the linear predictor as it is reported. eta_0, and eta_1 for competing events: centred on
-- the training cohort's means, to which the baseline hazard belongs. All are NULL if a value is missing without a
-- rule, if a number is infinite, or if a flag is neither 0 nor 1.
with judged as (
    select
        {{ (carried + etas) | join(", ") }},
        true
            {% for column in required %} and {{ column }} is not null{% endfor %}

            {% for column in numbers %} and coalesce({{ is_finite(column, largest) }}, true){% endfor %}

            {% for column in flags %} and coalesce({{ column }} = 0 or {{ column }} = 1, true){% endfor %}

            as is_usable
    from {{ rows }}
)
select
    {{ carried | join(", ") }},
    {% for eta in etas %}case when is_usable then {{ eta }} end as eta_{{ loop.index0 }}, {% endfor %}

    case when is_usable then {{ etas[0] }} + {{ centre | double }} end as lp
from judged
