-- One row per patient and code that they have, with a level: the code's highest value, or another.
select
    has_event,
    follow_up,
    place,
    position,
    {{ "case when value = max(value) over (partition by position) then 'high' else 'between' end" if valued else "'high'" }} as level
from {{ values }}
