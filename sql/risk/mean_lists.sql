-- One row per column j, with all its values as one list. Lists from one run of one aggregate share their order,
-- so this must be computed only once.
with collected as (
    select {% for j in columns %}{{ sql.collect("x" ~ j) }} as x{{ j }}{{ ", " if not loop.last }}{% endfor +%}
    from {{ rows }}
)
select {{ sql.unpivot({"j": columns, "x": "x" | numbered(columns)}) }}
from collected
