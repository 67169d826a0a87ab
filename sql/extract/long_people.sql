-- One row per person of a long table: their rows, those that lack a covariate, the pairs that repeat,
-- and whether they are a patient of the cohort. The rows that lack a person make one more row.
with by_pair as (
    select {{ person }} as person, {{ covariate }} as covariate, count(*) as n
    from {{ rows }}
    group by all
)
select
    person,
    sum(n) as n_rows,
    sum(n) filter (covariate is null) as nameless,
    count(*) filter (n > 1 and covariate is not null) as repeated,
    coalesce(cast(person as string) in (select patient from {{ cohort }}), false) as is_patient
from by_pair
group by person
