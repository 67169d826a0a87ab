-- At most two rows per event time, with its g. Their cross-product is the risk-set means' part of the information,
--     a S S' - b (S E' + E S') + c E E'
with events as (
    select sums.*, g, {{ sql.count_to("case when c > 0 then 2 else 1 end", "k") }}
    from {{ sums }} as sums
    join (select slot, g from {{ hazard }}) as hazard on hazard.slot = sums.slot
    where death_weight > 0
),
loadings as (
    select *, (1 - k) * sqrt(a) as on_s, case when k = 0 then -b / sqrt(a) else sqrt(greatest(c - b / a * b, 0e0)) end as on_e
    from events
)
select g{% for j in columns %}, on_s * s{{ j }} + on_e * e{{ j }} as z{{ j }}{% endfor +%}
from loadings
