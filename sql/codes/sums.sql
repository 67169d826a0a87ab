-- One row per patient who has a code of any model: each model's sum of coefficient times value.
select {{ sql.is_small("coefficients") }}
    person as holder
    {% for name in names %}, sum({{ name }}{{ " * value" if valued }}) as {{ name }}_sum{% endfor +%}
from {{ entries }} as entries
join {{ coefficients }} as coefficients using (code)
group by person
