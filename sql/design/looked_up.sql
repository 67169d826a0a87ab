-- One row per cohort row, with the columns that its levels have in some small tables.
-- A table with a fold column gives each fold its own values. A level that a table lacks gives 0.
select
    cohort.*
    {% for table, name in added %}, coalesce(t{{ table }}.{{ name }}, 0) as {{ name }} {% endfor +%}
from {{ rows }} as cohort
{% for lookup, table in zip(lookups, tables) %}
left join {{ table }} as t{{ loop.index0 }}
    on t{{ loop.index0 }}.level = cohort.{{ lookup.column }}
    {{ "and t%d.fold = cohort.fold" % loop.index0 if lookup.by_fold }}
{% endfor %}
