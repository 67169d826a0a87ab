-- One row per time key, beside its slot's hazard. e_j sums r * x_j over the key's rows. Where those have events, s_j
-- sums it over their risk set.
with by_exit as (
    select
        {{ within | commas }}time_key,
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
