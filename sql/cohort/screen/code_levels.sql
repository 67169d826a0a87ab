{% from "macros/screen.sql" import group_sums %}
{% set sums = ["patients", "events", "event_time", "other_time", "places", "place_squares"] %}
-- One row per level of each code that could give the outcome away, and one for the patients who lack the code.
-- To do that, a code must cover many of the events or of the others, or have a level of hardly anything but events,
-- or of events that are nearly all early or all late.
with everyone as (
    select
        {{ group_sums() | trim }}
    from {{ placed }}
),
lacking as (
    select position{% for name in sums %}, max(everyone.{{ name }}) - sum(held.{{ name }}) as {{ name }}{% endfor +%}
    from {{ levels }} as held
    cross join everyone
    group by position
    having sum(held.events) >= 0.25e0 * max(everyone.events)
        or sum(held.patients - held.events) >= 0.25e0 * max(everyone.patients - everyone.events)
        or bool_or(held.patients >= {{ fewest }} and held.events >= 0.9e0 * held.patients)
        or bool_or(held.events >= {{ fewest }} and abs(held.places - 0.5e0 * held.events) >= 0.3e0 * held.events)
)
select position, level, {{ sums | join(", ") }} from {{ levels }} where position in (select position from lacking)
union all
select position, 'low' as level, {{ sums | join(", ") }} from lacking where patients > 0
