-- The held-out rows, each with the linear predictor of the competing events' model too.
select *
from {{ predictions }}
join (select model, patient, stop, eta as competing_eta from {{ competing }}) as others using (model, patient, stop)
