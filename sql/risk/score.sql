-- One row per model and cell. Cell 0 is the log likelihood. Then come the cells of score_by_numeric.sql and of
-- score_by_code.sql. A cell past a model's last belongs to a later model.
select model, 0 as cell, loglik as value
from {{ logliks }}
{% for part in parts %} union all select model, cell, value from {{ part }}{% endfor +%}
