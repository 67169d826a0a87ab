-- One row per model and cell. A code's cell has its score: the sum of the residual times its value.
-- If codes have values, a second run of cells has the sum of u times the value's square.
with by_person as (
    select person{% for name, value in columns.items() %}, {{ "sum" if grouped }}({{ value }}) as {{ name }}{% endfor +%}
    from {{ expected }}
    {{ "group by person" if grouped }}
),
sums as (
    select code{% for value in sums %}, sum({{ value }}) as s{{ loop.index0 }}{% endfor +%}
    from {{ entries }} as entries
    join by_person using (person)
    group by code
)
select model, first_cell + code as cell, value
from (
    select code, {{ sql.unpivot({"model": models, "first_cell": starts, "value": "s" | numbered(range(sums | length))}) }}
    from sums
) as cells
