{% import "macros/text.sql" as words %}
-- One row per person as a long table writes them, with their rows, their id as text and, if they are a patient of the
-- cohort, their number. Text is cleaned here, once for each person.
with by_person as (
    select {{ person }} as written, count(*) as n_rows from {{ rows }} group by {{ person }}
),
cleaned as (
    select *, {{ words.id("written", type) }} as id from by_person
)
select cleaned.*, people.person
from cleaned
left join {{ people }} as people on cleaned.id = people.patient
