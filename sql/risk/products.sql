-- One row per pair (i, j) of numeric columns: the sum of u * x_i * x_j.
-- Each tile of pairs is a scan of its own, narrow enough to stay in the processor's cache.
{% for tile in tiles %}
{% set columns = {"cell": [], "value": []} %}
{% for i, j in tile %}{% do columns.cell.append(i * width + j), columns.value.append("s" ~ loop.index0) %}{% endfor %}
select {{ sql.unpivot(columns) }}
from (
    select {% for i, j in tile %}sum({{ "u * " if weighted }}x{{ i }} * x{{ j }}) as s{{ loop.index0 }}{{ ", " if not loop.last }}{% endfor %}

    from {{ rows }}
) as tile
{{ "union all" if not loop.last }}
{% endfor %}
