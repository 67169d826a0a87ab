-- One row per patient, from the start/stop rows of marked.sql.
-- A patient is in a cell if any of their rows is, and their rows' parts in a variance add up.
select
    {% for j in range(cells) %}
    max(in_{{ j }}) as in_{{ j }},
    {% endfor %}
    {% for j in range(numbers) %}
    sqrt(sum(deviation_{{ j }} * deviation_{{ j }})) as deviation_{{ j }},
    {% endfor %}
    max(event) as event
from {{ marked }}
group by patient
