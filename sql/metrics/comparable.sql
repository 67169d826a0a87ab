{% from "macros/columns.sql" import time_key %}
-- One row: the total weight of the comparable pairs, each weighing the product of its two rows' weights.
-- An entry's negative weight takes its patient out of the pairs of earlier events. Rounding may leave a trace
-- of such weights, so whole rows are counted too.
with by_key as (
    select
        {{ time_key() }} as time_key,
        {{ "max(stratum) as stratum," if within }}
        sum({{ weight }}) as weight,
        sum(event * {{ weight }}) as event_weight,
        sum(case when {{ weight }} > 0 then 1 else -1 end) as n_rows
    from {{ rows }}
    group by 1
),
paired as (
    select event_weight, sum(weight) over later as later_weight, sum(n_rows) over later as later_rows
    from by_key
    window later as (
        {{ "partition by stratum " if within }}order by time_key desc rows between unbounded preceding and 1 preceding
    )
)
select sum(event_weight * later_weight) as weight
from paired
where event_weight > 0 and later_rows > 0
