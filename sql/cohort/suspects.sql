-- One row: a closer look at the few columns whose range raised a question.
select
    count(*) as n_rows
    {% for column in infinite %}
    , count(case when isnan({{ column }}) or abs({{ column }}) > 1e150 then 1 end) as {{ column }}_infinite
    {% endfor %}
    {% for column in unit_range %}
    , count(case when {{ column }} <> 0 and {{ column }} <> 1 then 1 end) as {{ column }}_fractional
    {% endfor %}
    {% for column in distinct %}
    , count(distinct {{ column }}) as {{ column }}_distinct
    {% endfor %}
from {{ rows }}
