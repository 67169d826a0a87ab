{% from "macros/running.sql" import running_total %}
-- One row per patient, numbered from 0 in an order that the ids alone decide. On one machine it is their own, which
-- is most often that of the long table too.
with bucketed as (
    select patient, {{ sql.digest("patient") ~ " % 256" if dialect == "spark" else "0" }} as bucket
    from {{ patients }}
    where patient is not null
)
select patient, cast(running - 1 as integer) as person
from ({{ running_total("bucketed", "1", "length(patient), patient") }}) as ranked
