-- One row per patient, numbered from 0 in the order of the ids.
select patient, cast(row_number() over (order by length(patient), patient) - 1 as integer) as person
from {{ patients }}
where patient is not null
