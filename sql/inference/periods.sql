-- One row per period of follow-up.
select max(stop) as last_event, cast(sum(events) as bigint) as events, sum(weight) as weight
from {{ times }}
group by floor({{ count }} * share)
