-- One row per interval that the curvature is estimated from: a fold's events, up to a number, and some of its other
-- patients if the events are few. The tag draws them. All count as events, and the others weigh no more than those.
select {{ sql.is_small("shares") }}
    {{ columns | commas }}fold,
    1 as event,
    {{ weight }} * case when intervals.event = 1 then 1e0 else other_weight end as weight
from {{ rows }} as intervals
join {{ shares }} as shares using (fold)
where {{ weight }} > 0 and tag < 2147483648e0 * case when intervals.event = 1 then event_share else other_share end
