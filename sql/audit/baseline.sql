-- The largest relative difference between the stored baseline hazard and the final model's, in a time or a hazard.
-- And the last time of follow-up. place: the event time's position in its stratum.
with derived as (
    select
        {{ "label" if strata else "''" }} as label,
        row_number() over (partition by stratum order by slot) as place,
        time,
        cumulative
    from (select stratum, slot, cumulative from {{ hazard }} where model = {{ item }} and deaths > 0) as hazard
    join (select slot, cast(min(time) as double) as time from {{ slots }} group by slot) as times using (slot)
    {{ "join " ~ strata ~ " using (stratum)" if strata }}
)
select
    {{ item }} as item,
    0 as j,
    'baseline_error' as quantity,
    max(case
        when derived.place is null or stored.place is null then 1e0
        else greatest(abs(stored.cumulative / derived.cumulative - 1), abs(stored.time - derived.time) / greatest(derived.time, 1e-300))
    end) as value
from derived
full join {{ stored }} as stored on stored.label = derived.label and stored.place = derived.place
union all
select {{ item }}, 0, 'last_time', cast(max(time) as double) from {{ slots }}
