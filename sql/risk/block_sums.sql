{% from "macros/columns.sql" import cell %}
{% set sums, groups = ["sum(u) as s0"], [] %}
{% for j in range(numerics) %}{% do sums.append("sum(u * x" ~ j ~ ") as s" ~ (j + 1)) %}{% endfor %}
{% for block in blocks %}
{% do groups.append(([cell([(block.code, 1)], starts[block.code], parts)], block.code ~ " <> 0" if block.sparse else "true", [block.code ~ (", part" if parts > 1 else "")])) %}
{% endfor %}
-- One row per block and code: the sum of u (s0), and of u times each numeric column.
-- Where a block's code 0 means that all its columns are 0, those rows add nothing and are passed over.
{{ sql.sums_by_cell(groups, sums, rows) }}
