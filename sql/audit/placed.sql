-- One row per patient, with the fold of their label or cluster.
select patients.{{ key }}, patients.digest, patients.event, folds.fold
from {{ patients }} as patients
join {{ folds }} as folds using ({{ unit }})
