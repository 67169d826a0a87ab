-- One row per pair (i, j) of numeric columns: the sum of u * x_i * x_j.
-- Each tile of pairs is a scan of its own, narrow enough to stay in the processor's cache.
{% for tile in tiles %}
{% set columns = {"cell": [], "value": []} %}
{% for i, j in tile %}{% do columns.cell.append((i * width + j) * parts), columns.value.append("s" ~ loop.index0) %}{% endfor %}
select cell{{ " + part" if parts > 1 }} as cell, value from (
select {{ "part, " if parts > 1 }}{{ sql.unpivot(columns) }}
from (
    select {{ "part, " if parts > 1 }} {% for i, j in tile %}sum({{ "u * " if weighted }}x{{ i }} * x{{ j }}) as s{{ loop.index0 }}{{ ", " if not loop.last }}{% endfor %}

    from {{ rows }}
    {{ "group by part" if parts > 1 }}
) as tile
) as cells
{{ "union all" if not loop.last }}
{% endfor %}
