-- The coarse rows, once for each measure. pairs: the weight of all the pairs that a unit of their weight is in, as the
-- event or as its rival. concordant: of those in which the event is ranked higher, with a half for a tie.
-- Each pair is found at the first bit in which its time keys differ. A kind of pair has its own columns.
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
    select
        layer, part, status, time_key, level, weight, pairing
        {% for k in kinds %}, {{ as_event[k] }} as as_event_{{ k }}, {{ as_rival[k] }} as as_rival_{{ k }}{% endfor +%}
    from halved
),
by_level as (
    select
        layer, part, pairing, level
        {% for k in kinds %}, sum(weight * as_event_{{ k }}) as events_{{ k }}, sum(weight * as_rival_{{ k }}) as rivals_{{ k }}{% endfor +%}
    from roles
    group by layer, part, pairing, level
),
met as (
    select
        layer, part, pairing, level
        {% for k in kinds %}
        , (sum(rivals_{{ k }}) over upto) - rivals_{{ k }} / 2 as rivals_below_{{ k }}
        , (sum(events_{{ k }}) over upto) - events_{{ k }} / 2 as events_below_{{ k }}
        , sum(rivals_{{ k }}) over whole as all_rivals_{{ k }}
        , sum(events_{{ k }}) over whole as all_events_{{ k }}
        {% endfor %}
    from by_level
    window
        whole as (partition by layer, part, pairing order by level rows between unbounded preceding and unbounded following),
        upto as (partition by layer, part, pairing order by level rows between unbounded preceding and current row)
),
by_cell as (
    select
        layer, part, status, time_key, level
        {% for k in kinds %}
        , sum(as_event_{{ k }} * all_rivals_{{ k }} + as_rival_{{ k }} * all_events_{{ k }}) as pairs_{{ k }}
        , sum(as_event_{{ k }} * rivals_below_{{ k }} + as_rival_{{ k }} * (all_events_{{ k }} - events_below_{{ k }})) as concordant_{{ k }}
        {% endfor %}
    from roles
    join met using (layer, part, pairing, level)
    group by layer, part, status, time_key, level
)
select layer, unit, weight, squares, {{ sql.unpivot(measures) }}
from {{ coarse }}
join by_cell using (layer, part, status, time_key, level)
