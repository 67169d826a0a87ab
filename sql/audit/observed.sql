-- One row per model, group of its held-out rows, and horizon j. remaining: the Kaplan–Meier chance to be free of any
-- event then. incidence: the part of its fall that is due to the event, which is Aalen and Johansen's estimate.
select model, j, decile, exp(sum(log_step)) as remaining, sum(death_weight * fall) as incidence
from {{ curve }}
group by model, j, decile
