-- One row per row, with the codes' part of each model's linear predictor. A patient without any has 0.
select patients.*{% for name in names %}, coalesce({{ name }}_sum, 0e0) as {{ name }}{% endfor +%}
from {{ rows }} as patients
left join {{ sums }} as sums on patients.person = sums.holder
