-- One row per model m and numeric column j, perhaps in each fold: its score, the sum of the residual times the column.
with sums as (
    select
        {{ keys | commas }}
        {% for m, j in pairs %}sum(residual_{{ m }} * x{{ j }}) as s{{ loop.index0 }}{{ ", " if not loop.last }}{% endfor +%}
    from {{ expected }}
    group by all
)
select {{ sql.unpivot({"model": numbers, "cell": cells, "value": "s" | numbered(range(pairs | length))}) }}
from sums
