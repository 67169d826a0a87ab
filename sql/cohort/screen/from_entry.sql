-- One row per sampled patient: their first row, with the clock started at their entry.
select
    {{ columns | join(", ") }},
    tag,
    bucket,
    has_event,
    has_event as event,
    0 as start,
    follow_up as stop,
    true as is_last
from {{ sample }}
where is_first
