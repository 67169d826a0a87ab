-- One row per group of patients within each column. A factor's groups are its levels, of which the small ones are
-- pooled. A number's are its lowest value, its highest and the rest. Missing values are a group. No group is named.
-- place: where an event stands among all the events by length of follow-up, from 0 to 1.
-- The two sums of squares are those that the levels explain before any is pooled.
with placed as (
    select
        *,
        has_event * (
            cume_dist() over (partition by has_event order by follow_up)
            - 0.5e0 * count(*) over (partition by has_event, follow_up) / count(*) over (partition by has_event)
        ) as place
    from {{ sample }}
    where {{ row }}
),
banded as (
    select
        has_event,
        follow_up,
        {% for column, low, high in numbers %}
        case when {{ column }} = {{ low | double }} then 'low' when {{ column }} = {{ high | double }} then 'high' when {{ column }} is not null then 'between' end as {{ column }},
        {% endfor %}
        {{ (factors + ["place"]) | join(", ") }}
    from placed
),
levels as (
    select
        position,
        level is null as is_missing,
        case when count(*) >= {{ fewest }} then level end as pooled_level,
        count(*) as patients,
        sum(has_event) as events,
        sum(has_event * follow_up) as event_time,
        sum((1 - has_event) * follow_up) as other_time,
        sum(place) as places,
        sum(place * place) as place_squares
    from (
        select has_event, follow_up, place, {{ sql.unpivot({"position": positions, "level": columns}) }}
        from banded
    ) as long
    group by position, level
)
select
    position,
    is_missing,
    count(*) as levels,
    count(case when events > 0 then 1 end) as event_levels,
    cast(sum(patients) as double) as patients,
    cast(sum(events) as double) as events,
    cast(sum(event_time) as double) as event_time,
    cast(sum(other_time) as double) as other_time,
    sum(places) as places,
    sum(place_squares) as place_squares,
    sum(1e0 * events * events / patients) as explained_events,
    sum(places * places / greatest(events, 1)) as explained_places
from levels
group by position, is_missing, pooled_level
