{% from "macros/scoring.sql" import like_formula %}
-- One row per patient, with what names it in a file: its id, or else its place in the extract, from 1.
select
    {% if not identified %}
    row_number() over (order by row_id)
    {% elif starts %}
    case when {{ like_formula("patient", starts) }} then concat({{ "'" | text }}, patient) else patient end
    {% else %}
    patient
    {% endif %}
    as patient,
    row_id,
    lp,
    hazard_ratio
from {{ rows }}
