{% from "macros/scoring.sql" import bounded_exp %}
-- One row per patient, with the place of their baselines, and their hazard ratio against that of each cause.
select
    *,
    {{ stratum }} as curve
    {% for eta in etas %}, {{ bounded_exp(eta, 300) }} as ratio_{{ loop.index0 }}{% endfor %}

from {{ rows }}
