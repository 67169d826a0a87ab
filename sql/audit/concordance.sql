-- For each model, Harrell's C: over the pairs of an event and a row of its stratum that outlasts it, the weighted
-- share in which the event has the higher eta, with a half for a tie.
-- A row outlasts an event if its key is greater. Two such keys agree down to one bit, where the event's is 0 and the
-- row's is 1. So for each bit, among the keys that agree above it, a running sum in the order of eta counts the pairs.
with keyed as (
    select model, stratum, below, whole, event, weight, 2 * slot + 1 - event as time_key from {{ predictions }}
    {% if late_entry %}
    -- A row is no partner for the events up to its entry, so those pairs are taken away again.
    union all select model, stratum, below, whole, 0, -weight, 2 * entry_slot + 1 from {{ predictions }}
    {% endif %}
),
bits as (
    select cast(place as integer) as place
    from (select {{ sql.count_to("31", "place") }}) as places
    where power(2e0, place) <= (select 2 * max(slot) + 1 from {{ slots }})
),
by_key as (
    select
        model, stratum, time_key,
        max(whole) as whole,
        sum(weight) as weight,
        sum(event * weight) as events,
        sum(sum(weight)) over outlasting as later,
        sum(sum(sign(weight))) over outlasting as later_rows
    from keyed
    group by model, stratum, time_key
    window outlasting as (partition by model, stratum order by time_key desc rows between unbounded preceding and 1 preceding)
),
halved as (
    select *, {{ sql.shift_right("time_key", "place") }} as head from keyed cross join bits
),
sides as (
    select model, stratum, (head - 1) * 16 + place as pairing, 3 * below + 1 as position, 0e0 as events, weight as later
    from halved
    where head & 1 = 1
    union all
    -- Half of an event stands before the rows that tie with it, and half after them.
    select model, stratum, head * 16 + place, 3 * below + side, weight / 2, 0e0
    from halved
    cross join (values (0), (2)) as halves(side)
    where event = 1 and head & 1 = 0
    union all
    -- A last row takes each running sum back to 0.
    select model, stratum, (head - 1) * 16 + place, 3 * max(whole), 0e0, -sum(weight)
    from (select *, {{ sql.shift_right("time_key", "place") }} as head from by_key cross join bits) as halved_keys
    where head & 1 = 1
    group by 1, 2, 3
),
concordant as (
    select model, sum(events * running) as concordant
    from (
        {{ audit.running("sides", "later", "position", "floor(position / 1e5)", ["model", "stratum", "pairing"], closed=true) }}
    ) as counted
    group by model
),
pairs as (
    select model, sum(events * later) as pairs from by_key where events > 0 and later_rows > 0 group by model
)
select model as item, 0 as j, 'concordance' as quantity, concordant / pairs as value
from concordant
join pairs using (model)
