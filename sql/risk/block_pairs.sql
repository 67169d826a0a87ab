-- One row per pair of blocks and combination of their codes: the sum of u.
{% call sql.sums_by_cell(groupings, rows) %} sum(u) as value {% endcall %}
