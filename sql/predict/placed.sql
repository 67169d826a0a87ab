-- One row per row of the extract, with its stratum's place among the model's, or NULL if it has none.
select variables.*, strata.place as stratum
from {{ rows }} as variables
left join {{ strata }} as strata on strata.label = variables.stratum_label
