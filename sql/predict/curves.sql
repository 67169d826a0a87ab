{% from "macros/scoring.sql" import survival %}
-- One row per patient and time: survival then, in the order of the extract and of the times.
select {{ columns | join(", ") }}{{ ", " if columns }}{{ survival("hazard") }} as survival
from {{ rows }}
cross join {{ steps }}
order by row_id, step
