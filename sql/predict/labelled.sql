{% from "macros/scoring.sql" import like_formula %}
-- One row per patient, with an apostrophe before any id that a spreadsheet would run as a formula.
select
    case when {{ like_formula("patient", starts) }} then concat({{ "'" | text }}, patient) else patient end as patient,
    row_id,
    {{ kept | join(", ") }}
from {{ rows }}
