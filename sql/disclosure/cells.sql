{% macro holds(cell) %}
{% if cell.value is none %}{{ cell.column }} {{ cell.test }}
{%- elif cell.value is string %}{{ cell.column }} {{ cell.test }} {{ cell.value | text }}
{%- elif cell.value is integer %}{{ cell.column }} {{ cell.test }} {{ cell.value }}
{%- elif cell.value is number %}{{ cell.column }} {{ cell.test }} {{ cell.value | double }}
{%- else %}{{ cell.column }} {{ cell.test }} ({{ cell.value | map("text") | join(", ") }})
{%- endif %}
{% endmacro %}
-- One row per fold: its patients in each cell. With start/stop rows, a patient is in a cell if any row is.
select
    fold
    {% for cell in cells %}
    , count({{ "c" ~ loop.index0 if by_patient else "case when " ~ holds(cell) ~ " then 1 end" }}) as n{{ loop.index0 }}
    {% endfor %}
{% if by_patient %}
from (
    select
        fold
        {% for cell in cells %}
        , max(case when {{ holds(cell) }} then 1 end) as c{{ loop.index0 }}
        {% endfor %}
    from {{ rows }}
    group by fold, patient
) as patients
{% else %}
from {{ rows }}
{% endif %}
group by fold
order by fold
