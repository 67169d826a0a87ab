{#
`rows` with a column `running`: the sum of `value` up to and including each row, in the given order.
`bucket` must be a column that rises with that order. Each window sees one bucket and adds the earlier
buckets' total, so no engine has to sort all the patients in one place. Where one place is all there is,
`by_bucket=false` saves reading the rows twice.
#}
{% macro running_total(rows, value, order, partition=[], by_bucket=true) %}
{% set keys = (partition + ["bucket"] * by_bucket) | join(", ") %}
select
    {{ rows }}.*,
    {{ "earlier.total + " if by_bucket }}{{ "row_number()" if value == "1" else "sum(" ~ value ~ ")" }} over (
        partition by {{ keys }} order by {{ order }} rows between unbounded preceding and current row
    ) as running
from {{ rows }}
{% if by_bucket %}
join (
    select
        {{ keys }},
        sum(sum({{ value }})) over (
            {{ "partition by " ~ partition | join(", ") if partition }}
            order by bucket rows between unbounded preceding and current row
        ) - sum({{ value }}) as total
    from {{ rows }}
    group by {{ keys }}
) as earlier using ({{ keys }})
{% endif %}
{% endmacro %}
