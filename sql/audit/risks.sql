-- One row per model, held-out row and horizon j. risk: of the event by then, as the model predicts it.
select *, 1 - exp(-hazard * exp(eta)) as risk
from {{ predictions }}
join {{ hazard_at }} using (model, stratum)
