{% import "macros/text.sql" as words %}
-- One row per id of the cohort, as text, with its rows. Those that have none make one more row.
select {{ words.id(id, type) }} as patient, count(*) as n_rows
from {{ rows }}
group by 1
