-- One row per patient: their id and their fold.
select exported_id, fold
from {{ rows }}
group by {{ key }}, exported_id, fold
order by {{ key }}
