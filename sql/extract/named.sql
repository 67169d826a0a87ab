-- One row per row of the extract: its outcome and its variables v0, v1, ..., under the names used from here on.
select
    {% for name, expression in columns.items() %}
    {{ expression }} as {{ name }}{{ "," if not loop.last }}
    {% endfor %}
    {% if numbered %}, {{ sql.row_id() }} as row_id{% endif %}

from {{ rows }}
