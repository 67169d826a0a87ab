{% set part = "part, " if parts > 1 else "" %}
-- One row per pair (i, j) of numeric columns, and part if there are several: the sum of u * x_i * x_j.
-- Each tile of pairs is a scan of its own, narrow enough to stay in the processor's cache.
select cell{{ " + part" if part }} as cell, value
from (
    {% for tile in tiles %}
    {% set columns = {"cell": [], "value": []} %}
    {% for i, j in tile %}{% do columns.cell.append((i * width + j) * parts), columns.value.append("s" ~ loop.index0) %}{% endfor %}
    select {{ part }}{{ sql.unpivot(columns) }}
    from (
        select {{ part }}{% for i, j in tile %}sum({{ "u * " if weighted }}x{{ i }} * x{{ j }}) as s{{ loop.index0 }}{{ ", " if not loop.last }}{% endfor %}

        from {{ rows }}
        {{ "group by part" if part }}
    ) as tile
    {{ "union all" if not loop.last }}
    {% endfor %}
) as cells
