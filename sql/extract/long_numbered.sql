{% from "macros/numbering.sql" import numbered_rows %}
-- One row per patient, numbered from 0 in an order that the ids alone decide. On one machine it is their own, which
-- is most often that of the long table too.
with bucketed as (
    select patient, {{ sql.digest("patient") }} % 256 as bucket
    from {{ patients }}
    where patient is not null
)
select patient, cast(running - 1 as integer) as person
from ({{ numbered_rows("bucketed", "length(patient), patient") }}) as ranked
