-- One row per stratum with events: their sums over the root of their weight, which is the last column.
-- The cross-product of these rows centres that of the events within strata.
with by_stratum as (
    select *
    from {{ pieces[0] }}
    {% for piece in pieces[1:] %} join {{ piece }} using (time_key){% endfor +%}
)
select {% for j in columns %}e{{ j }} / sqrt(e{{ columns[-1] }}) as x{{ j }}{{ ", " if not loop.last }}{% endfor +%}
from by_stratum
