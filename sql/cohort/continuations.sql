-- One row: how many rows enter late, and how many of those enter just as some censored row ends, which is
-- what one patient's follow-up looks like once it has been cut into start/stop rows.
select count(*) as late, count(ends.stop) as continuing
from {{ rows }} as rows
left join (select distinct stop from {{ rows }} where event = 0) as ends on rows.entry = ends.stop
where rows.entry > {{ earliest | double }}
