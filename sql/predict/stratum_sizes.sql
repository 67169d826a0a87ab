-- One row per stratum of the model that some row is in.
select stratum, count(*) as n_rows
from {{ rows }}
where stratum is not null
group by stratum
