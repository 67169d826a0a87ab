-- One row: the rows of a long table that lack a key, the pairs that repeat, its people, and those who are patients.
with by_person as (
    select
        person,
        sum(n) filter (person is null or covariate is null) as keyless,
        count(*) filter (n > 1 and person is not null and covariate is not null) as repeated
    from (select {{ person }} as person, {{ covariate }} as covariate, count(*) as n from {{ rows }} group by all)
    group by person
)
select
    cast(coalesce(sum(keyless), 0) as bigint) as keyless,
    cast(coalesce(sum(repeated), 0) as bigint) as repeated,
    count(*) as people,
    count(*) filter (cast(person as string) in (select patient from {{ cohort }})) as matched
from by_person
