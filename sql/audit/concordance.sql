-- For each model, Harrell's C: over the pairs of an event and a row of its stratum that outlasts it, the weighted
-- share in which the event has the higher eta, with a half for a tie.
-- A row outlasts an event if its key is greater. Two such keys agree down to one bit, where the event's is 0 and the
-- row's is 1. So for each bit, among the keys that agree above it, a running sum in the order of eta counts the pairs.
with keyed as (
    select model, stratum, eta, event, weight, 2 * slot + 1 - event as time_key from {{ predictions }}
    {% if late_entry %}
    -- A row is no partner for the events up to its entry, so those pairs are taken away again.
    union all select model, stratum, eta, 0, -weight, 2 * entry_slot + 1 from {{ predictions }}
    {% endif %}
),
bits as (
    select cast(place as integer) as place
    from (select {{ sql.count_to("31", "place") }}) as places
    where power(2e0, place) <= (select 2 * max(slot) + 1 from {{ slots }})
),
sides as (
    select
        model,
        stratum,
        {{ sql.shift_right("head", 1) }} * 32 + place as pairing,
        eta,
        sum(weight * (1 - (head & 1))) as events,
        sum(weight * (head & 1)) as later
    from (select *, {{ sql.shift_right("time_key", "place") }} as head from keyed cross join bits) as halved
    where event + (head & 1) > 0
    group by 1, 2, 3, 4
),
concordant as (
    select model, sum(events * (running - later / 2)) as concordant
    from (
        {{ audit.running("sides", "later", "eta", "floor(2 * eta)", ["model", "stratum", "pairing"]) }}
    ) as counted
    group by model
),
by_key as (
    select
        model,
        sum(event * weight) as events,
        sum(sum(weight)) over outlasting as later,
        sum(sum(sign(weight))) over outlasting as later_rows
    from keyed
    group by model, stratum, time_key
    window outlasting as (partition by model, stratum order by time_key desc rows between unbounded preceding and 1 preceding)
),
pairs as (
    select model, sum(events * later) as pairs from by_key where events > 0 and later_rows > 0 group by model
)
select model as item, 0 as j, 'concordance' as quantity, concordant / pairs as value
from concordant
join pairs using (model)
