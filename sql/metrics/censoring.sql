-- One row per set of rows, stratum and slot. uncensored: 1 / G(t−), what one who ends there stands for.
-- progress: the share of the events' weight that lies in this slot or before it.
select
    {{ key }}, stratum, slot,
    mass * sum(exits) over whole as uncensored,
    sum(observed) over earlier / greatest(sum(observed) over whole, 1e-300) as progress
from {{ curve }}
window
    whole as (partition by {{ key }}, stratum),
    earlier as (partition by {{ key }}, stratum order by slot rows between unbounded preceding and current row)
