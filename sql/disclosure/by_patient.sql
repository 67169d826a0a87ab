-- One row per patient, from the start/stop rows of marked.sql.
-- The root of a sum of squares serves both kinds of column: it is null only if none of the patient's rows is in
-- the cell, and its square is all their rows' part in a variance.
select
    {% for column in columns %}
    sqrt(sum({{ column }} * {{ column }})) as {{ column }},
    {% endfor %}
    max(event) as event
from {{ marked }}
group by patient
