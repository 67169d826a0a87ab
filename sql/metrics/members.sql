-- One row per entry or exit and group that it belongs to. part: the rows whose linear predictors can be compared.
select
    *,
    {{ part }} as part,
    {{ sql.unpivot({"grp": groupings}) if groupings | length > 1 else groupings[0] ~ " as grp" }}
from {{ rows }}
