-- One row for those with an event and one for those without: how many are in each cell.
-- squares_j² / fourths_j is the number of equal contributors that would make up number j's variance.
-- It is about 1 if one patient makes most of it, and 3 if three do.
select
    {% for j in range(cells) %}
    count(in_{{ j }}) as in_{{ j }},
    {% endfor %}
    {% for j in range(numbers) %}
    sum(deviation_{{ j }} * deviation_{{ j }}) as squares_{{ j }},
    sum(deviation_{{ j }} * deviation_{{ j }} * deviation_{{ j }} * deviation_{{ j }}) as fourths_{{ j }},
    {% endfor %}
    cast(event as integer) as has_event
from {{ marked }}
group by event
