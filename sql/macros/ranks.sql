{% from "macros/running.sql" import running_total %}
{#
`rows` with `running`, the sum of `weight` in the order of eta and side, in each part however large. `parts` lists
them. DuckDB streams through all, with two rows after each that wipe the sum, as in `running_sums`.
#}
{% macro running_by_eta(rows, partition, parts) %}
{% if dialect == "spark" %}
with bucketed as (select *, floor(2 * eta) as bucket from {{ rows }})
{{ running_total("bucketed", "weight", "eta, side", partition) }}
{% else %}
select *, sum(weight) over (rows between unbounded preceding and current row) as running
from (
    from {{ rows }}
    union all by name
    select *, 1e300 as eta, unnest([false, true]) as side, unnest([1e300, -1e300]) as weight from ({{ parts }})
    order by {{ partition | commas }}eta, side
)
{% endif %}
{% endmacro %}
