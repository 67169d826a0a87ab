-- One row per cohort row, with the columns that its levels have in some small tables.
-- A table with a fold column gives each fold its own values. A level that a table lacks gives 0.
select
    cohort.*
    {% for lookup in lookups %}
    {% set table = loop.index0 %}
    {% for name in lookup.names %}, coalesce(t{{ table }}.{{ name }}, 0) as {{ name }}{% endfor %}

    {% endfor %}
from {{ rows }} as cohort
{% for lookup, table in zip(lookups, tables) %}
left join {{ table }} as t{{ loop.index0 }} on t{{ loop.index0 }}.level = cohort.{{ lookup.column }}
    {% if lookup.by_fold %}and t{{ loop.index0 }}.fold = cohort.fold{% endif %}

{% endfor %}
