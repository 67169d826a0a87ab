-- One row per model, block and code: the sum of the residual, which Python turns into the block's columns' scores.
with sums as (
    {% call sql.sums_by_cell(groupings, expected) %}
    {% for m in models %}sum(residual_{{ m }}) as s{{ m }}{{ ", " if not loop.last }}{% endfor +%}
    {% endcall %}
)
select cell, {{ sql.unpivot({"model": models, "value": "s" | numbered(models)}) }}
from sums
