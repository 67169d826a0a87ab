-- One row: how many units, which are patients or clusters, have both training rows and held-out rows.
select count(*) as units
from (select distinct cast({{ unit }} as string) as unit from {{ test }}) as test
where unit in (select cast({{ unit }} as string) from {{ training }})
