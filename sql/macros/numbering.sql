{% from "macros/running.sql" import running_total %}
{#
`rows` with a column `running`, which numbers them from 1 in the given order within each part. One machine sorts them
all at once. A cluster needs the column `bucket`, which comes first in that order.
#}
{% macro numbered_rows(rows, order, partition=[]) %}
{% if dialect == "spark" %}
{{ running_total(rows, "1", order, partition) }}
{% else %}
select *, row_number() over ({{ "partition by " ~ partition | join(", ") if partition }} order by {{ order }}) as running
from {{ rows }}
{% endif %}
{% endmacro %}
