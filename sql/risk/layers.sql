{% from "macros/columns.sql" import cell %}
-- One row per interval and model, the model's number being `layer`. All the layers are then scored as one model,
-- so the statement is as short for a hundred as for one. A code and a layer together index a longer look-up.
-- inside: 1 in the layer's sample. slope_j and constant: the layer's own.
with layered as (
    select
        *
        {% for code in codes %}, {{ cell([(code, count), ("layer", 1)]) }} as layer_{{ code }}{% endfor %}

    from (select *, {{ sql.count_to(count, "layer") }} from {{ rows }}) as repeated
)
select
    layered.*
    {% for code, columns in lookups.items() %}
    {% for name, values in columns.items() %}
    , {{ sql.at_code(code, loop.index0, values) }} as {{ name }}
    {% endfor %}
    {% endfor %}
from layered
{{ sql.join_by_code("layered", lookups, tables) }}
