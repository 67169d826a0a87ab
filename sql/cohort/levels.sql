-- One row per level of each factor, up to a limit. The levels are a lossless coding, not a statistic.
{% for column in columns %}
select {{ loop.index0 }} as factor, level
from (select distinct {{ column }} as level from {{ rows }} where {{ column }} is not null limit {{ limit }}) as levels
{{ "union all" if not loop.last }}
{% endfor %}
