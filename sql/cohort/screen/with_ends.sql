-- A sample's values, and each column's lowest and highest in the whole cohort where the sample lacks them.
select tag, position, value from {{ values }}
union all
select -1 as tag, position, value
from (select {{ sql.unpivot({"position": positions, "value": ends}) }}) as ends
where not exists (select 1 from {{ values }} as drawn where drawn.position = ends.position and drawn.value = ends.value)
