-- One row: the mean weight, and each number's least and greatest value.
-- They decide what the page hides, and never appear on it.
select
    {% for column in columns %}
    cast(min({{ column }}) as double) as {{ column }}_low,
    cast(max({{ column }}) as double) as {{ column }}_high,
    {% endfor %}
    cast({{ "avg(weight)" if weighted else "min(1)" }} as double) as mean_weight
from {{ rows }}
