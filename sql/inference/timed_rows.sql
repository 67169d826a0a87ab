-- The rows of residuals.sql. u_1, u_2: the events expected of each, times g and times g squared.
-- residual_1: its observed less expected events, each times g.
with expected as (
    select {{ sql.is_small("hazard") }}
        intervals.*,
        g,
        r * (cumulative_1 - event * spared * g) as u_1,
        r * (cumulative_2 - event * spared * g * g) as u_2
    from {{ rows }} as intervals
    join {{ hazard }} as hazard using (slot)
)
select
    {{ kept | commas }}slot, time_key, event, weight, r, u_0, u_1, u_2, residual_0,
    event * weight * g - u_1 as residual_1
from expected
