-- A sample's values of some codes, and each code's lowest and highest in the whole cohort where the sample lacks them.
with ends as (
    select position, {{ sql.unpivot({"value": ["low", "high"]}) }}
    from (select position, min(value) as low, max(value) as high from {{ whole }} group by position) as ranges
)
select tag, position, value from {{ values }}
union all
select distinct -1 as tag, position, value
from ends
where not exists (select 1 from {{ values }} as drawn where drawn.position = ends.position and drawn.value = ends.value)
