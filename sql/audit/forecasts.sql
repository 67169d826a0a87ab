-- One row per model, held-out row and horizon j. survival: as the model predicts it, with the baseline hazard of the
-- training patients. died: an event by the horizon. followed: at risk just after it.
with hazards as (
    select trained.model, j, horizon, value as hazard
    from {{ trained }} as trained
    join {{ likelihoods }} as likelihoods on likelihoods.item = trained.item and quantity = 'hazard_at'
    join {{ horizons }} using (j)
)
select
    *,
    exp(-hazard * exp(eta)) as survival,
    event = 1 and stop <= horizon as died,
    entry <= horizon and horizon < stop as followed
from {{ predictions }}
join hazards using (model)
