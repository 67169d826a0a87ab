-- One row per group of patients within each column. The groups are its levels, of which the small ones are pooled.
-- Missing values are a group. No group is named.
-- The two sums of squares are those that the levels explain before any is pooled.
select
    position,
    level is null as is_missing,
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
from {{ levels }}
group by position, level is null, case when patients >= {{ fewest }} then level end
order by position
