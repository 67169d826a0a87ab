-- One row: how many intervals there are, and how many clusters or patients they belong to.
select count(*) as n_rows, count(distinct unit) as n_units
from {{ rows }}
