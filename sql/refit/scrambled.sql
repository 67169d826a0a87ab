{% macro draw(n) %}(cast(tag as bigint) * {{ 16807 + 40014 * n }} % 2147483647 / 2147483647e0){% endmacro %}
-- The cohort, with one fold's times, events and covariates scrambled by draws from each patient's hashed id.
-- Events are only added, and keep their flags and levels, so that every other fit stays possible.
-- A spline's variable only gains one value, since many new ones could put two knots a hair apart.
select
    fold,
    tag,
    {% for column in kept %}{{ column }}, {% endfor %}

    {% for time in times %}
    case when fold = {{ fold }} then {{ time }} * (1 + floor(4 * {{ draw(0) }}) / 4) else {{ time }} end as {{ time }},
    {% endfor %}
    {% for variable in variables %}
    {% set v, u = variable.column, draw(loop.index + 1) %}
    case
        {% if variable.knots %}
        when fold = {{ fold }} and {{ censored }} and {{ u }} < 0.3 then {{ variable.mean | double }}
        {% elif variable.kind == "number" %}
        when fold = {{ fold }} then {{ variable.mean | double }} + ({{ v }} - {{ variable.mean | double }}) * 2 * {{ u }}
        {% elif variable.kind == "flag" %}
        when fold = {{ fold }} and {{ censored }} and {{ u }} < 0.3 then 1 - {{ v }}
        {% else %}
        when fold = {{ fold }} and {{ censored }} and {{ u }} < 0.3 then {{ variable.levels[0] | text }}
        {% endif %}
        else {{ v }}
    end as {{ v }},
    {% endfor %}
    cast(case when fold = {{ fold }} and {{ censored }} and {{ draw(1) }} < 0.2 then 1 else event end as tinyint) as event
from {{ rows }}
