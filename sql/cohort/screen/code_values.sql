-- One row per row and entry of its patient, for some codes.
select {{ sql.is_small("chosen") }} patients.*, entries.code as position, {{ "entries.value" if valued else "1e0" }} as value
from {{ entries }} as entries
join {{ chosen }} as chosen on entries.code = chosen.code
join {{ rows }} as patients on entries.person = patients.person
