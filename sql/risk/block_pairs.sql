-- One row per pair of blocks and combination of their codes: the sum of each of some weights.
{% call sql.sums_by_cell(groupings, rows) %}
{% for u in weights %}sum({{ u }}) as s{{ loop.index0 }}{{ ", " if not loop.last }}{% endfor +%}
{% endcall %}
