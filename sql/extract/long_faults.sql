-- One row: the rows of a long table that lack a key, the pairs that repeat, and the pairs that match a patient.
select
    count(*) as pairs,
    cast(coalesce(sum(n) filter (person is null or covariate is null), 0) as bigint) as keyless,
    count(*) filter (n > 1 and person is not null and covariate is not null) as repeated,
    count(*) filter (cast(person as string) in (select patient from {{ cohort }})) as matched
from (select {{ person }} as person, {{ covariate }} as covariate, count(*) as n from {{ rows }} group by all)
