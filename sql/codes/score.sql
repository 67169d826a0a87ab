-- The rows of risk/score.sql, and one more for each code, whose model is -1. There s0, s1, ... are each model's score,
-- the sum of the residual times the value; and then, if codes have values, its sum of u times the value's square.
-- They stay side by side, because DuckDB joins five times as slowly beneath an unpivot.
with by_person as (
    select person{% for name, value in columns.items() %}, {{ "sum" if grouped }}({{ value }}) as {{ name }}{% endfor +%}
    from {{ expected }}
    {{ "group by person" if grouped }}
)
select -1 as model, code as cell, 0e0 as value{% for value in sums %}, sum({{ value }}) as s{{ loop.index0 }}{% endfor +%}
from {{ entries }} as entries
join by_person using (person)
group by code
union all
select model, cell, value{{ ", 0e0" * sums | length }}
from {{ score }}
