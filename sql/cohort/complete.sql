-- The rows that are analysed: all of them, less those that the study drops for a missing value.
-- A missing level that is not dropped becomes a level of its own.
select
    {{ unchanged | join(", ") }},
    {% for column in labelled %}coalesce({{ column }}, {{ missing_level | text }}) as {{ column }}, {% endfor %}
    {% for column in empty %}cast(null as double) as {{ column }}, {% endfor %}
    {% for column in events %}cast({{ column }} = 1 as tinyint) as {{ column }}{{ ", " if not loop.last }}{% endfor +%}
from {{ rows }}
where true {% for column in required %}and {{ column }} is not null {% endfor %}
