-- One row per subgroup and event time. Kaplan–Meier survival at t is exp(the sum of log_step up to t).
-- mass: the fall in survival at this time, per unit of weight of its events.
with by_slot as (
    select
        {{ subgroup }} as subgroup,
        slot,
        max(case when event = 1 then stop end) as stop,
        sum({{ weight }}) as weight,
        sum(event * {{ weight }}) as death_weight
    from {{ rows }}
    group by 1, 2
),
followed as (
    select
        *,
        sum(weight) over (
            partition by subgroup order by slot desc rows between unbounded preceding and current row
        ) as at_risk
    from by_slot
),
steps as (
    -- Where everyone at risk dies, a tiny number stands for 0, which has no logarithm.
    select subgroup, slot, stop, at_risk, ln(greatest(1 - death_weight / at_risk, 1e-300)) as log_step
    from followed
    where death_weight > 0
)
select
    subgroup,
    slot,
    stop,
    log_step,
    exp(coalesce(sum(log_step) over earlier, 0e0)) / at_risk as mass
from steps
window earlier as (partition by subgroup order by slot rows between unbounded preceding and 1 preceding)
