-- One row per row of the extract: its id, its place, and the variables v0, v1, ... and offset that the model needs.
-- If the study imputed, a missing level is a level of its own.
select
    {% for name, expression in columns.items() %}
    {{ "coalesce(" ~ expression ~ ", " ~ missing_level | text ~ ")" if name in labelled else expression }} as {{ name }},
    {% endfor %}
    {{ sql.row_id() if numbered else 0 }} as row_id
from {{ rows }}
