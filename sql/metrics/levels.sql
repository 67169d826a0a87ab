-- One row per subgroup column and level.
{% for column in columns %}
select distinct {{ loop.index0 }} as place, {{ column }} as level from {{ rows }}
{{ "union all" if not loop.last }}
{% endfor %}
