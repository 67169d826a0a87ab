-- One row per code, as in centres.sql. Most patients lack it, so its median is 0 and no row is needed for them.
select
    position,
    0e0 as centre,
    (select count(*) from {{ rows }}) as known,
    min(case when value = floor(value) then 1 else 0 end) as step,
    0e0 as tail_from
from {{ values }}
group by position
