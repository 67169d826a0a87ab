{% from "macros/columns.sql" import time_key %}
-- For each slot, one row for its events and one for its censored, if it has any, beside the slot's hazard.
-- In the events' row, e_j and s_j sum r * x_j over those events and over their risk set.
with by_exit as (
    select
        {{ within | commas }}cast({{ time_key() }} as double) as time_key,
        max(slot) as slot,
        sum(event * weight) as death_weight
        {% for j, x in columns.items() %}, sum(r * {{ x }}) as e{{ j }}{% endfor +%}
    from {{ rows }} as intervals
    {{ sql.join_by_code("intervals", tables) }}
    group by {{ within | commas }}time_key
),
accumulated as (
    {{ sql.running_sums("by_exit", later, "time_key desc", [], strata) }}
)
select accumulated.*, step, spared, a, b, c
from accumulated
join {{ hazard }} as hazard on hazard.slot = accumulated.slot
