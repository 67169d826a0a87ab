-- One row: when follow-up ends.
select cast(max(stop) as double) as last_time
from {{ rows }}
