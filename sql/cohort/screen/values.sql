-- One row per row and column: the value, under the column's position.
select tag, {{ sql.unpivot({"position": positions, "value": values}) }}
from {{ rows }}
