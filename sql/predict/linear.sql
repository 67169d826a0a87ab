{% from "macros/scoring.sql" import bounded_exp, is_finite %}
-- One row per patient. lp: the linear predictor as it is reported. hazard_ratio: against the training cohort's
-- means, to which the baseline hazard belongs. Both are NULL if a value is infinite, or missing without a rule.
select
    {% for column in carried %}{{ column }}, {% endfor %}
    eta{% if centre %} + {{ centre | double }}{% endif %} as lp,
    {{ bounded_exp("eta", 300) }} as hazard_ratio
from (
    select
        {% for column in carried %}{{ column }}, {% endfor %}
        case when true
            {% for v in needed %}
            {% if v.reading == "number" %}
            and {{ is_finite("coalesce(" ~ v.column ~ ", 0e0)" if v.when_missing == "filled" else v.column, largest) }}
            {% elif v.when_missing != "filled" %}
            and {{ v.column }} is not null
            {% endif %}
            {% endfor %}
        then {{ eta }} end as eta
    from {{ rows }}
) as usable
