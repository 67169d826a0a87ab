-- One row per code of a long table that another table describes, and for each different thing that it says.
select distinct lower(name) as name, label, meaning
from {{ references }}
where lower(name) in (select lower(name) from {{ codes }}) and (label is not null or meaning is not null)
order by name, label, meaning
