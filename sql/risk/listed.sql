-- One row per interval, with its numeric columns as one list too, xs, which many models' slopes then multiply.
select * {{ sql.as_list(columns, "xs") }}
from {{ rows }}
