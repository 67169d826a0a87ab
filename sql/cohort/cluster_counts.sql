-- One row: the clusters, and those of them in which someone has an event.
select
    count(distinct cluster) as clusters,
    count(distinct case when event = 1 then cluster end) as with_event
from {{ rows }}
