-- One row: whether each stratum lies within one cluster.
select min(cast(alone as integer)) as nested
from (select min(unit) = max(unit) as alone from {{ rows }} group by stratum) as strata
