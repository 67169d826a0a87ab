-- One row per interval. u_1, u_2: the events expected of it, each times g, and times g squared.
-- residual_0: its observed less expected events, each times g.
with expected as (
    select {{ sql.is_small("hazard") }}
        {{ carried | commas }}event * weight * g as observed,
        r * (cumulative_1 - event * spared * g) as u_1,
        r * (cumulative_2 - event * spared * g * g) as u_2
    from {{ rows }} as intervals
    join {{ hazard }} as hazard using (slot)
)
select {{ carried | commas }}u_1, u_2, observed - u_1 as residual_0
from expected
