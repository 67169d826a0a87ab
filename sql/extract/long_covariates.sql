{% from "macros/outline.sql" import outline %}
-- One row per covariate of a long table, up to a limit, and whether a patient has a value other than 0 and 1 for it.
-- Given no names, they are those that a patient has. Given names, they are those, however the table writes them.
with outsiders as (
    select person from {{ people }} where not is_patient
),
by_covariate as (
    select
        cast({{ covariate }} as string) as name,
        bool_or(outsiders.person is null) as of_patients,
        coalesce(bool_or(outsiders.person is null and {{ value }} <> 0 and {{ value }} <> 1), false) as is_measured
    from {{ rows }} as entries
    left join outsiders on outsiders.person = entries.{{ person }}
    where {{ covariate }} is not null
    group by {{ covariate }}
),
named as (
    select unnest(cast([{{ (names or []) | map("text") | join(", ") }}] as string[])) as wanted
)
select name, is_measured
from by_covariate
where case when {{ names is none }} then of_patients else {{ outline("name") }} in (select {{ outline("wanted") }} from named) end
limit {{ limit }}
