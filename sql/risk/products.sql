-- One row per pair (i, j) of numeric columns, and part if there are several: the sum of u * x_i * x_j.
-- Each tile of pairs is a scan of its own, narrow enough to stay in the processor's cache.
select cell{{ " + part" if keys }} as cell, value
from (
    {% for pairs, cells in tiles %}
    select {{ keys | commas }}{{ sql.unpivot({"cell": cells, "value": "s" | numbered(range(pairs | length))}) }}
    from (
        select
            {{ keys | commas }}
            {% for i, j in pairs %}sum({{ u | times }}x{{ i }} * x{{ j }}) as s{{ loop.index0 }}{{ ", " if not loop.last }}{% endfor +%}
        from {{ rows }}
        group by all
    ) as tile
    {{ "union all" if not loop.last }}
    {% endfor %}
) as cells
