-- One row: each sample's own means and quantiles of some variables, over their known values.
-- x0, x1, ...: a variable in the rows of one sample, and NULL in all others.
with sampled as (
    select
        fold
        {% for x, column, within in values %}, case when {{ within }} then cast({{ column }} as double) end as {{ x }} {% endfor +%}
    from {{ rows }}
)
select
    count(*) as n_rows
    {% for x, share in shares.items() %}, {{ sql.quantile(x, share | double) if share else "avg(%s)" % x }} as {{ x }} {% endfor +%}
from sampled
