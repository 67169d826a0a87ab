-- One row per patient who has a code with a coefficient. For each of some models, c1, c2, ...: the codes' part of its
-- linear predictor, which is the sum of coefficient × value.
with by_code as (
    select
        code
        {% for vector in vectors %}
        , sum(case when vector = {{ vector }} then beta else 0e0 end) as b{{ vector }}
        {% endfor %}
    from {{ coefficients }}
    group by code
)
select
    person as patient
    {% for vector in vectors %}
    , sum(b{{ vector }}{{ " * value" if valued }}) as c{{ vector }}
    {% endfor %}
from {{ entries }} as entries
join by_code using (code)
group by person
