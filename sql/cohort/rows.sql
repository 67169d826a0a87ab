-- One row per analysed row, with its patient's fold. The fold joins by patient, so their rows stay together.
select cohort.*, folds.fold, folds.tag
from {{ rows }} as cohort
join {{ folds }} as folds on cohort.{{ key }} = folds.patient
