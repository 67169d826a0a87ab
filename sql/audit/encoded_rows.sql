-- One row per encoding and row of the folds that it should come from. eta: the value that it gives the row's level.
select
    members.item as model,
    cohort.{{ column }} as level,
    stratum, entry_slot, slot, event, weight,
    coalesce(encodings.encoded, 0e0) as eta,
    0e0 as z
from {{ rows }} as cohort
join {{ members }} as members using (fold)
left join {{ encodings }} as encodings on encodings.model = members.item and encodings.level = cohort.{{ column }}
