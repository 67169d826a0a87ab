{# What the files in sql/predict/ share. It is written for warehouses too, through `export-sql`. #}

{# NaN counts as infinite here: a missing value is already NULL. #}
{% macro is_finite(column, largest) %}abs({{ column }}) <= {{ largest | double }}{% endmacro %}

{# PostgreSQL raises an error where exp would overflow or underflow. `least` would turn NULL into the limit. #}
{% macro bounded_exp(value, limit) %}
exp(case when {{ value }} > {{ limit }}e0 then {{ limit }}e0 when {{ value }} < -{{ limit }}e0 then -{{ limit }}e0 else {{ value }} end)
{%- endmacro %}

{# Survival from the baseline cumulative hazard, over the rows of predict/linear.sql. #}
{% macro survival(hazard) %}
case when {{ hazard }} * hazard_ratio > 700e0 then 0e0 else exp(-{{ hazard }} * hazard_ratio) end
{%- endmacro %}

{# Whether a spreadsheet would run an id as a formula. A negative whole number is left alone. #}
{% macro like_formula(column, starts) %}
(({% for start in starts %}substr({{ column }}, 1, 1) = {{ start | text }}{{ " or " if not loop.last }}{% endfor %})
    and regexp_replace({{ column }}, '^-[0-9]+', '') <> '')
{%- endmacro %}
