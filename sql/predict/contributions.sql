-- One row per profile and piece of follow-up: the chance of reaching that piece free of any event, and of having the
-- event in it. A piece is one event time, or a run of them: see predict/pieces.py. Its slot is the first horizon
-- that includes it. Cause 0 is the event, and cause 1 the competing events.
with at_steps as (
    select
        curve, ratio_0, ratio_1, slot,
        ratio_0 * before_0 + ratio_1 * before_1 as earlier,
        ratio_0 * width_0 as own_0,
        ratio_0 * width_0 + ratio_1 * width_1 as own
    from {{ profiles }} as profiles
    join {{ steps }} as steps on steps.path = profiles.path
),
at_runs as (
    select
        curve, ratio_0, ratio_1, slot,
        ratio_0 * before_0 + ratio_1 * before_1 as earlier,
        ratio_0 * width_0 as own_0,
        ratio_1 * width_1 as own_1,
        {{ moments | join(", ") }}
    from {{ profiles }} as profiles
    join {{ runs }} as runs on runs.path = profiles.path
)
-- Past a hazard of 50 nobody is left, and PostgreSQL would raise an error on underflow.
select
    curve, ratio_0, ratio_1, slot,
    case
        when earlier > 50e0 then 0e0
        when own > 50e0 then exp(-earlier) * own_0 / own
        when own > 1e-4 then exp(-earlier) * own_0 / own * (1e0 - exp(-own))
        else exp(-earlier) * own_0 * (1e0 - own / 2e0 * (1e0 - own / 3e0))
    end as chance
from at_steps
union all
select
    curve, ratio_0, ratio_1, slot,
    case
        when earlier > 50e0 then 0e0
        else exp(-earlier - (own_0 + own_1) / 2e0) * own_0 * ({{ polynomial }})
    end as chance
from at_runs
