{% from "macros/outline.sql" import outline %}
-- One row per code and known code that are not the same, but have one outline.
with outlined as (
    select name, {{ outline("name") }} as shape from (select cast(name as string) as name from {{ codes }}) as codes
),
outlined_known as (
    select name, {{ outline("name") }} as shape from (select cast(name as string) as name from {{ known }}) as codes
)
select outlined.name, outlined_known.name as known
from outlined
join outlined_known on outlined.shape = outlined_known.shape
where outlined.name <> outlined_known.name
