-- One row per penalised model and code that remains in its sample, as derived here, so none can be passed over.
-- A code without a stored coefficient has 0.
select models.item, first_j + code as j, standardized, coalesce(beta, 0e0) as beta, lasso, ridge, slack, sd
from (select item as of_sample, code, sd from {{ sifted }} where fate = -1 and is_column = 0) as remaining
join {{ models }} as models using (of_sample)
left join {{ coefficients }} as coefficients using (vector, code)
