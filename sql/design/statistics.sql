-- One row: each sample's own means and quantiles of some variables, over their known values.
-- x0, x1, ...: a variable in the rows of one sample, and NULL in all others.
with sampled as (
    select
        {% for column, within, _ in wanted %}
        case when {{ within }} then cast({{ column }} as double) end as x{{ loop.index0 }},
        {% endfor %}
        fold
    from {{ rows }}
)
select
    {% for _, _, share in wanted %}
    {{ "avg(x%d)" % loop.index0 if share is none else sql.quantile("x%d" % loop.index0, share | double) }}
        as s{{ loop.index0 }}{{ "," if not loop.last }}
    {% endfor %}
from sampled
