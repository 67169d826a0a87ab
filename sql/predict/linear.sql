{% from "macros/scoring.sql" import bounded_exp, is_finite %}
-- One row per patient. lp: the linear predictor as it is reported. hazard_ratio: against the training cohort's
-- means, to which the baseline hazard belongs. Both are NULL if a value is missing without a rule, if a number is
-- infinite, or if a flag is neither 0 nor 1.
with usable as (
    select
        {{ carried | join(", ") }},
        case
            when true
                {% for column in required %} and {{ column }} is not null{% endfor %}

                {% for column in numbers %} and coalesce({{ is_finite(column, largest) }}, true){% endfor %}

                {% for column in flags %} and coalesce({{ column }} = 0 or {{ column }} = 1, true){% endfor %}

            then {{ eta }}
        end as eta
    from {{ rows }}
)
select
    {{ carried | join(", ") }},
    eta + {{ centre | double }} as lp,
    {{ bounded_exp("eta", 300) }} as hazard_ratio
from usable
