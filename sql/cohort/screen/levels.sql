-- One row per level of each column, with sums over its patients. No level is ever fetched.
select
    position,
    level,
    count(*) as patients,
    sum(has_event) as events,
    sum(has_event * follow_up) as event_time,
    sum((1 - has_event) * follow_up) as other_time,
    sum(place) as places,
    sum(place * place) as place_squares
from {{ banded }}
group by position, level
