-- One row per drawn patient and code, with the patient's weight.
select entries.*, u
from {{ entries }} as entries
join (select person, sum(weight) as u from {{ drawn }} group by person) as drawn using (person)
