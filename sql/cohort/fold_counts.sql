-- One row per fold. events counts patients with an event; repeated, patients with several rows;
-- split, patients whose rows the user's fold column puts in different folds.
select
    fold,
    count(*) as patients,
    count(case when event = 1 then 1 end) as events,
    cast(sum(n_rows) as bigint) as n_rows,
    cast(sum(cast(tag as bigint) * n_rows) as bigint) as digest,
    count(case when n_rows > 1 then 1 end) as repeated,
    count(case when is_split then 1 end) as split
from {{ folds }}
group by fold
order by fold
