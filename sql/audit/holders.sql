-- One row per patient, with the sums over their rows.
select
    patient as person,
    min(fold) as fold,
    count(*) as n_rows,
    cast(sum(event) as integer) as events,
    sum(weight) as weight
from {{ rows }}
group by patient
