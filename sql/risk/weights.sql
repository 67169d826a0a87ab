-- One row: the total weight of a table's cohort rows, and of its events.
select sum({{ weight }}) as weight, sum(event * {{ weight }}) as event_weight
from {{ rows }}
where {{ weight }} > 0
