-- One row per period of follow-up. slots: how many the whole table has.
select
    max(stop) as last_event,
    cast(sum(events) as bigint) as events,
    sum(weight) as weight,
    (select max(slot) + 1 from {{ rows }}) as slots
from {{ times }}
group by floor({{ count }} * share)
