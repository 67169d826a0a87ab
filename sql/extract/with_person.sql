-- One row per row, with its patient's number among a long table's entries. Without an id, that is null.
select {{ sql.is_small("people") }} identified.*, people.person
from {{ rows }} as identified
left join {{ people }} as people on cast(identified.{{ id }} as string) = people.patient
