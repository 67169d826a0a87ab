-- One row per group and fold, for its concordant pairs (side 0) and for all of them (side 1): their weight in each case.
-- A case takes the events up to some slot, and gives each a factor.
select
    side, grp, fold
    {% for name, (last_slot, factor) in cases.items() %}
    , sum(case when slot <= {{ last_slot }} then pairs * {{ factor }} else 0e0 end) as {{ name }}
    {% endfor %}
from (
    select
        side, pairs,
        cast(floor(pool / {{ folds * strata }}e0) as integer) as grp,
        cast(floor(pool / {{ strata }}e0) as integer) % {{ folds }} as fold,
        pool % {{ strata }} as stratum,
        {{ "-time_key" if backwards else "time_key + 1" }} as slot
    from (
        select 0 as side, pool, time_key, concordant as pairs from {{ concordant }}
        union all
        select 1 as side, pool, time_key, comparable as pairs from {{ comparable }}
    ) as both_sides
) as by_slot
join {{ censoring }} using (grp, stratum, slot)
group by side, grp, fold
