{# What the screen knows of a group of patients: see Group in cohort/screen/groups.py. #}
{% macro group_sums() %}
    count(*) as patients,
    sum(has_event) as events,
    sum(has_event * follow_up) as event_time,
    sum((1 - has_event) * follow_up) as other_time,
    sum(place) as places,
    sum(place * place) as place_squares
{%- endmacro %}
