-- One row: the time by which nine in ten rows have ended. It is only used to choose round horizons before it.
select cast(percentile_disc(0.9) within group (order by stop) as double) as most
from {{ rows }}
