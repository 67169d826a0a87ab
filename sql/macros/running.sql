{#
`rows` with a column `running`: the sum of `value` up to and including each row, in the given order.
`bucket` must be a column that rises with that order. Each window sees one bucket and adds the earlier
buckets' total, so no engine has to sort all the patients in one place.
#}
{% macro running_total(rows, value, order, partition=[]) %}
{% set keys = (partition + ["bucket"]) | join(", ") %}
select
    {{ rows }}.*,
    earlier.total + {{ "row_number()" if value == "1" else "sum(" ~ value ~ ")" }} over (
        partition by {{ keys }} order by {{ order }} rows between unbounded preceding and current row
    ) as running
from {{ rows }}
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
{% endmacro %}
