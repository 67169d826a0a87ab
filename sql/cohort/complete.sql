-- The rows that are analysed: all of them, less those that the study drops for a missing value.
-- A missing level that is not dropped becomes a level of its own.
select
    {% for column in columns %}
    {% if column in labelled %}coalesce({{ column }}, {{ missing_level | text }}) as {% elif column == "event" %}cast(event = 1 as tinyint) as {% endif %}{{ column }}{{ "," if not loop.last }}
    {% endfor %}
from {{ rows }}
{% for column in required %}
{{ "where" if loop.first else "and" }} {{ column }} is not null
{% endfor %}
