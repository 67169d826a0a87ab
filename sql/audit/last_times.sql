-- The largest relative difference between when a stratum's follow-up ends and what the model stores for it.
select
    {{ item }} as item,
    0 as j,
    'last_times_error' as quantity,
    max(coalesce(abs(stored.last_time - strata.last_time) / greatest(strata.last_time, 1e-300), 1e0)) as value
from {{ strata }} as strata
full join {{ stored }} as stored on stored.label = strata.label
