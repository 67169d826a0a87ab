-- One row per group, stratum and slot. uncensored: 1 / G(t−), what one who ends there stands for.
-- events: the weight of the events in this slot or before it.
select
    grp, stratum, slot,
    mass * sum(exits) over whole as uncensored,
    sum(observed) over earlier as events
from {{ curve }}
window
    whole as (partition by grp, stratum),
    earlier as (partition by grp, stratum order by slot rows between unbounded preceding and current row)
