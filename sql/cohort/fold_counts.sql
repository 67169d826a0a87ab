-- One row per fold. events counts patients with an event, and repeated those with several rows.
select
    fold,
    count(*) as patients,
    count(case when event = 1 then 1 end) as events,
    cast(sum(n_rows) as bigint) as n_rows,
    cast(sum(cast(tag as bigint) * n_rows) as bigint) as digest,
    count(case when n_rows > 1 then 1 end) as repeated
from {{ folds }}
group by fold
order by fold
