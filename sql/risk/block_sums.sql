-- One row per block and code: the sum of u, and of u times each numeric column.
{% call sql.sums_by_cell(groupings, rows) %}
sum(u) as u_sum{% for j in numerics %}, sum(u * x{{ j }}) as s{{ j }}{% endfor +%}
{% endcall %}
