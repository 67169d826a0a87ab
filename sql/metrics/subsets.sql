-- One row per cell and subset that it is in. Subsets 0 to 9 are the tenths, and 10 + j is those above threshold j.
select *, case when j = 0 then tenth else 9 + j end as subset
from (select *, {{ sql.count_to("band + 1", "j") }} from {{ cells }}) as repeated
