{% from "macros/scoring.sql" import bounded_exp %}
-- One row per patient: the chosen columns, of which risk is the relative risk.
select {{ columns | join(", ") }}
from (select *, {{ bounded_exp("lp", 700) }} as risk from {{ rows }}) as scored
{{ "order by row_id" if ordered }}
