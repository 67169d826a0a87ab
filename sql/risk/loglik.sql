-- One row per model: its log partial likelihood.
select model, sum(eta - share * ln(denominator)) as loglik
from {{ denominators }}
group by model
