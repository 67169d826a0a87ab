-- One row per factor, level and fold: its rows and its events.
{% for column in columns %}
select
    {{ loop.index0 }} as factor,
    {{ column }} as level,
    fold,
    count(*) as n_rows,
    count(case when event = 1 then 1 end) as events
from {{ rows }}
group by {{ column }}, fold
{{ "union all" if not loop.last }}
{% endfor %}
