-- One row per row and model. All the layers are then scored as one model, so the statement is as short for a
-- hundred as for one. A code and a model together index a longer look-up.
-- inside: 1 in the model's sample. slope_j and constant: the model's own.
with layered as (
    select
        *
        {% for code, cell in codes.items() %}, {{ cell }} as layer_{{ code }}{% endfor +%}
    from (select *, {{ sql.count_to(count, "model") }} from {{ rows }}) as repeated
)
select
    layered.*
    {% for name, code, i in columns %}, {{ sql.at_code(code, i, arrays[code][i]) }} as {{ name }}{% endfor +%}
from layered
{{ sql.join_by_code("layered", tables) }}
