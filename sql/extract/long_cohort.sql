{% from "macros/columns.sql" import number_label %}
{% from "macros/text.sql" import cleaned %}
-- One row per row of the cohort, with its place and its id as text.
select *, row_number() over () as place, {{ cleaned(number_label(id) if type == "double" else id) }} as patient
from {{ rows }}
