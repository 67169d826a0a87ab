-- One row: each number's least and greatest value. They decide what the report hides, and never appear in it.
select
    {% for column in columns %}
    cast(min({{ column }}) as double) as {{ column }}_low,
    cast(max({{ column }}) as double) as {{ column }}_high{{ "," if not loop.last }}
    {% endfor %}
from {{ rows }}
