-- The coarse rows, once for each measure. pairs: the weight of all the pairs that a unit of their weight is in, as the
-- event or as its rival. concordant: of those in which the event is ranked higher, with a half for a tie.
-- Each pair is found at one bit of its time keys, as in concordant_by_bits.sql.
with cells as (
    select
        layer, part, status, time_key, level,
        sum(weight) as weight,
        case when status in (1, 2) then sum(uncensored) / sum(weight) else 1e0 end as uncensored
    from {{ coarse }}
    group by layer, part, status, time_key, level
),
halved as (
    select
        *,
        {{ sql.shift_right("time_key", "(place + 1)") }} * 8 + place as pairing,
        cast({{ sql.shift_right("time_key", "place") }} & 1 as double) as late,
        cast(status = 1 as double) as event,
        cast(status = 2 as double) as competing
    from cells
    cross join (select cast(place as integer) as place from (select {{ sql.count_to(6, "place") }}) as counted) as places
),
roles as (
    select layer, part, status, time_key, level, weight, pairing, {{ sql.unpivot(kinds) }}
    from halved
),
met as (
    select
        *,
        sum(weight * as_rival) over whole as rivals,
        sum(weight * as_event) over whole as events,
        (sum(weight * as_rival) over upto + coalesce(sum(weight * as_rival) over under, 0e0)) / 2 as rivals_below,
        (sum(weight * as_event) over upto + coalesce(sum(weight * as_event) over under, 0e0)) / 2 as events_below
    from roles
    where as_event + as_rival > 0
    window
        whole as (partition by layer, part, kind, pairing order by level rows between unbounded preceding and unbounded following),
        upto as (partition by layer, part, kind, pairing order by level range between unbounded preceding and current row),
        under as (partition by layer, part, kind, pairing order by level range between unbounded preceding and 1 preceding)
),
by_cell as (
    select
        layer, part, status, time_key, level,
        kind % 2 as measure,
        sum(as_event * rivals + as_rival * events) as pairs,
        sum(as_event * rivals_below + as_rival * (events - events_below)) as concordant
    from met
    group by 1, 2, 3, 4, 5, 6
)
select layer, measure, unit, weight, squares, pairs, concordant
from {{ coarse }}
join by_cell using (layer, part, status, time_key, level)
