-- One row per analysed row, with its patient's fold. The fold joins by patient, so their rows stay together.
{% if folds is none %}
select *, cast(1 as tinyint) as fold, 0 as tag from {{ rows }}
{% else %}
select cohort.*, folds.fold, folds.tag
from {{ rows }} as cohort
join {{ folds }} as folds on cohort.{{ key }} = folds.patient
{% endif %}
