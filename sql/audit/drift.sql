-- For each model, over the event times of its period: the score and the information along its direction, each
-- time's part weighted by a power of g; the Newton step along it; and the number of events.
with sums as (
    select
        model,
        sum(score_z) as score_0,
        sum(g * score_z) as score_1,
        sum(information_z) as information_0,
        sum(g * information_z) as information_1,
        sum(g * g * information_z) as information_2,
        sum(score_z) / nullif(sum(information_z), 0e0) as step,
        cast(sum(deaths) as double) as events
    from {{ hazard }} as hazard
    join {{ times }} as times using (slot)
    join {{ periods }} as periods using (model)
    where time > opens and time <= closes
    group by model
)
select
    model as item,
    0 as j,
    {{ audit.quantities(["score_0", "score_1", "information_0", "information_1", "information_2", "step", "events"]) }}
from sums
