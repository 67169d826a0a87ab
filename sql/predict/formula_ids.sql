{% from "macros/scoring.sql" import like_formula %}
-- One row: how many ids a spreadsheet would run as formulas.
select count(*) as n_rows
from {{ rows }}
where {{ like_formula("patient", starts) }}
