-- One row: how many event times a model's sample has, and at how many of them Efron's method splits a tie.
select count(case when a > 0 then 1 end) as n_times, count(case when spared > 0 then 1 end) as tied
from {{ hazard }}
