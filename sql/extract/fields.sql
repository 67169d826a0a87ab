{% import "macros/text.sql" as words %}
-- One row per row of the extract: the columns that the study uses, each read as a number, a code or a date.
select
    {% for field, column, type, conversion in fields %}
    {% set as_text = words.code(column, type) %}
    {% if conversion == "code" %}
    {{ as_text }}
    {% elif conversion == "id" %}
    {{ words.id(column, type) }}
    {% elif conversion in words.FLAGS %}
    {{ words.flag(as_text, conversion) }}
    {% elif conversion in words.MARKS %}
    {{ words.number(as_text, conversion) }}
    {% elif conversion in ["day_first", "month_first"] %}
    {{ words.date(as_text, conversion == "day_first", date_format) }}
    {% elif type == "double" %}
    case when not isnan({{ column }}) then cast({{ column }} as double) end
    {% elif type == "boolean" %}
    cast({{ column }} as tinyint)
    {% elif type == "date" %}
    cast({{ column }} as date)
    {% else %}
    {{ column }}
    {% endif %}
    as {{ field }}{{ "," if not loop.last }}
    {% endfor %}
from {{ rows }}
