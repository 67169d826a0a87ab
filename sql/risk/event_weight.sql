-- One row: the events of a table, each counted by its weight.
select cast({{ "sum(weight)" if weighted else "count(*)" }} as double) as weight
from {{ rows }}
where event = 1
