{# What sql/predict/ and sql/metrics/ share. It is written for warehouses too, through `export-sql`. #}

{# NaN counts as infinite here: a missing value is already NULL. #}
{% macro is_finite(column, largest) %}abs({{ column }}) <= {{ largest | double }}{% endmacro %}

{# PostgreSQL raises an error where exp would overflow or underflow. `least` would turn NULL into the limit. #}
{% macro bounded_exp(value, limit) %}
exp(case when {{ value }} > {{ limit }}e0 then {{ limit }}e0 when {{ value }} < -{{ limit }}e0 then -{{ limit }}e0 else {{ value }} end)
{%- endmacro %}

{# Survival from the baseline cumulative hazard at a time, and a patient's hazard ratio against that baseline. #}
{% macro survival(hazard, ratio="hazard_ratio") %}{{ free_of_events(hazard ~ " * " ~ ratio) }}{% endmacro %}

{# Whether a spreadsheet would run an id as a formula. A negative whole number is left alone. #}
{% macro like_formula(column, starts) %}
(({% for start in starts %}substr({{ column }}, 1, 1) = {{ start | text }}{{ " or " if not loop.last }}{% endfor %})
    and regexp_replace({{ column }}, '^-[0-9]+', '') <> '')
{%- endmacro %}

{# The chance of no event, from a patient's cumulative hazard of any. #}
{% macro free_of_events(total) %}case when {{ total }} > 700e0 then 0e0 else exp(-{{ total }}) end{% endmacro %}

{# The chance of the event. With competing events it is `summed`, which is NULL before the first event time. #}
{% macro incidence(total, summed) %}
{% if summed %}
case when {{ total }} is not null then least(coalesce({{ summed }}, 0e0), 1e0) end
{%- else %}
1e0 - {{ free_of_events(total) }}
{%- endif %}
{% endmacro %}
