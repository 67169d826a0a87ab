{% import "macros/text.sql" as words %}
-- One row per row of the cohort, with its place and its id as text.
select *, row_number() over () as place, {{ words.id(id, type) }} as patient
from {{ rows }}
