{% from "macros/running.sql" import running_total %}
{#
`rows` with `running`, the sum of `value` so far in each part, however large. Each part's values must add up to 0:
DuckDB then streams through all the parts, at half the cost of a window with partitions. Spark needs a `bucket`.
#}
{% macro running_to_zero(rows, value, order, partition) %}
{% if dialect == "spark" %}
{{ running_total(rows, value, order, partition) }}
{% else %}
select *, sum({{ value }}) over so_far as running
{{ sql.from_in_order(rows, partition | commas ~ order, "so_far") }}
{% endif %}
{% endmacro %}
