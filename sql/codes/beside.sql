-- One row per drawn interval and code, with the interval's own columns x0, x1, ... and block codes. Here u has the value too.
select code as place, {{ carried | commas }}{{ "value * " if valued }}drawn.u as u{% for j in numerics %}, x{{ j }}{% endfor +%}
from {{ entries }} as entries
join {{ drawn }} as drawn using (person)
