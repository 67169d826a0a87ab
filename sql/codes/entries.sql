-- One row per patient and code that some sample offers, with the patient's fold and the code's place among those.
select {{ sql.is_small("offered") }} entries.person, holders.fold, offered.place as code{{ ", value" if valued }}
from {{ entries }} as entries
join {{ offered }} as offered on entries.code = offered.code
join {{ holders }} as holders on entries.person = holders.person
