-- One row per block and code: the sum of u, and of u times each numeric column.
{% call sql.sums_by_cell(groupings, scaled) %}
sum(u) as u_sum{% for j in numerics %}, sum(ux{{ j }}) as s{{ j }}{% endfor +%}
{% endcall %}
