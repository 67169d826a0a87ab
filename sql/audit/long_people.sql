-- One row per patient of `source`: their id as text, and a number for them.
select patient, cast(row_number() over () as integer) as person
from (select distinct {{ audit.as_text(id) }} as patient from source)
where patient is not null
