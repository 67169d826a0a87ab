-- One row per patient, from the start/stop rows of marked.sql.
-- A patient is in a cell if any of their rows is, and their parts in a variance add up.
select
    {% for column in columns %}
    sum({{ column }}) as {{ column }},
    {% endfor %}
    max(event) as event
from {{ marked }}
group by patient
