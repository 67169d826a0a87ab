{% from "macros/columns.sql" import number_label %}
-- One row per row of the extract: the columns that the study uses, each read as a number, a code or a date.
select
    {% for field, column, type, kind in fields %}
    {% if kind == "text" and type == "double" %}
    case when not isnan({{ column }}) then {{ number_label(column) }} end
    {% elif kind == "text" %}
    cast({{ column }} as string)
    {% elif type == "double" %}
    case when not isnan({{ column }}) then cast({{ column }} as double) end
    {% elif type == "boolean" %}
    cast({{ column }} as tinyint)
    {% else %}
    {{ column }}
    {% endif %}
    as {{ field }}{{ "," if not loop.last }}
    {% endfor %}
from {{ rows }}
