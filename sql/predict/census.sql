{% from "macros/scoring.sql" import is_finite %}
-- One row: the rows in which each variable is missing, each number is infinite, and each flag is neither 0 nor 1;
-- and the rows that get no score, because they lack a value and the study drops such rows.
select
    count(*) as n_rows,
    count(case when {{ (droppable or [0]) | join(" is null or ") }} is null then 1 end) as unscored
    {% for column in columns %}, count(*) - count({{ column }}) as {{ column }}_missing{% endfor %}

    {% for column in numbers %}, count(case when not {{ is_finite(column, largest) }} then 1 end) as {{ column }}_infinite{% endfor %}

    {% for column in flags %}, count(case when {{ column }} <> 0 and {{ column }} <> 1 then 1 end) as {{ column }}_miscoded{% endfor %}

from {{ rows }}
