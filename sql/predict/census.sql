{% from "macros/columns.sql" import is_other %}
{% from "macros/scoring.sql" import is_finite %}
-- One row: for each variable, the rows where it is missing, infinite, or at a level outside the model's own;
-- and the rows that get no score because the study drops them.
select
    count(*) as n_rows,
    count(
        case when false {% for v in needed if v.when_missing == "unscored" %}or {{ v.column }} is null {% endfor %}then 1 end
    ) as unscored
    {% for v in needed %}
    , count(*) - count({{ v.column }}) as {{ v.column }}_missing
    {% if v.reading == "number" %}
    , count(case when not {{ is_finite(v.column, largest) }} then 1 end) as {{ v.column }}_infinite
    {% elif v.levels %}
    , count(case when {{ is_other(v.column, v.levels) }} = 1 then {{ v.column }} end) as {{ v.column }}_outside
    {% endif %}
    {% endfor %}
from {{ rows }}
