-- One row per interval, with each model's hazard ratio against its baseline.
select *{% for m in models %}, exp(eta_{{ m }}) as hazard_ratio_{{ m }}{% endfor +%}
from {{ rows }}
