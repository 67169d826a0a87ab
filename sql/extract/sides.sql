-- One row: the extract's rows, and how many of them --test-where puts on each side.
select
    count(*) as n_rows,
    count(case when held_out = 0 then 1 end) as training,
    count(case when held_out = 1 then 1 end) as test
from (select {{ held_out }} as held_out from {{ rows }}) as judged
