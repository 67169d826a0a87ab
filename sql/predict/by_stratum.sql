-- One row per patient, with the baseline hazards of their stratum, or NULL if it has none.
select patients.*, {{ columns | join(", ") }}
from {{ rows }} as patients
left join {{ hazards }} as hazards on hazards.curve = patients.{{ stratum }}
