-- For each model and code: the score, the sum of its value times the observed less expected events of its patients' rows.
-- Its j is its number, counted on from the other columns.
with summed as (
    select
        code
        {% for residual in names %}
        , sum({{ residual }}{{ " * value" if valued }}) as {{ residual }}
        {% endfor %}
    from {{ entries }} as entries
    join {{ residuals }} as residuals on residuals.patient = entries.person
    group by code
)
select item, {{ first }} + code as j, 'score' as quantity, value
from (select code, {{ sql.unpivot({"item": items, "value": names}) }} from summed) as listed
