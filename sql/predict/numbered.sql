{% from "macros/running.sql" import running_total %}
-- One row per patient, with its place in the extract, from 1, for an id. On Spark, row_id has gaps.
with bucketed as (
    select *, {{ sql.shift_right("row_id", 16) }} as bucket from {{ rows }}
)
select cast(running as bigint) as patient, row_id, {{ kept | join(", ") }}
from ({{ running_total("bucketed", "1", "row_id") }}) as counted
