-- One row per patient of a sample: that which `row` marks.
-- place: where an event stands among all the events by length of follow-up, from 0 to 1.
select
    *,
    has_event * (
        cume_dist() over (partition by has_event order by follow_up)
        - 0.5e0 * count(*) over (partition by has_event, follow_up) / count(*) over (partition by has_event)
    ) as place
from {{ sample }}
where {{ row }}
