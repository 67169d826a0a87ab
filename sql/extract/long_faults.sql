-- One row: the rows of a long table that lack a key, the patients' pairs that repeat, the rows that match a patient
-- and those that match none; and the cohort's rows, and those of them that have no id.
select
    cast(coalesce(sum(case when person is null then n_rows else nameless end), 0) as bigint) as keyless,
    cast(coalesce(sum(repeated) filter (is_patient), 0) as bigint) as repeated,
    cast(coalesce(sum(n_rows) filter (is_patient), 0) as bigint) as matched,
    cast(coalesce(sum(n_rows) filter (person is not null and not is_patient), 0) as bigint) as unmatched,
    (select count(*) from {{ cohort }}) as cohort_rows,
    (select count(*) from {{ cohort }} where patient is null) as without_id
from {{ people }}
