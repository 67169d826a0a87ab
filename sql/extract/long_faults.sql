-- One row: the rows of a long table that lack a person, that match a patient, and that match none; the cohort's
-- patients, its rows, and those of them that have no id; and whether the name of the column of persons is an id.
select
    cast(coalesce(sum(n_rows) filter (where id is null), 0) as bigint) as keyless,
    cast(coalesce(sum(n_rows) filter (where person is not null), 0) as bigint) as matched,
    cast(coalesce(sum(n_rows) filter (where id is not null and person is null), 0) as bigint) as unmatched,
    (select count(*) from {{ patients }} where patient = {{ heading | text }}) as headless,
    (select count(patient) from {{ patients }}) as patients,
    (select cast(coalesce(sum(n_rows), 0) as bigint) from {{ patients }}) as cohort_rows,
    (select cast(coalesce(sum(n_rows), 0) as bigint) from {{ patients }} where patient is null) as without_id
from {{ persons }}
