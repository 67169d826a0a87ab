-- At most two rows per event time, whose cross-product is the risk-set means' part of the information:
--     a S S' - b (S E' + E S') + c E E'  =  z1 z1' + z2 z2'
-- S and E sum r * x over the risk set and over its events. Only Efron's tied events have b, c and a z2.
with by_exit as (
    select *
    from {{ pieces[0] }}
    {% for piece in pieces[1:] %} join {{ piece }} using (time_key){% endfor +%}
),
accumulated as (
    -- A slot's tied events come last, so their row holds both E and the whole of S.
    {{ sql.running_sums("by_exit", sums, "time_key desc", [], strata) }}
),
weights as (
    select slot, spared{{ m }} as spared, a{{ m }} as a, b{{ m }} as b, c{{ m }} as c from {{ hazard }}
),
loadings as (
    select slot, spared, sqrt(a) as on_s, -b / sqrt(a) as on_e from weights where a > 0
    {% if tied %}
    union all
    select slot, spared, 0e0 as on_s, sqrt(greatest(c - b / a * b, 0e0)) as on_e from weights where c > 0
    {% endif %}
)
select {% for j in columns %}on_s * s{{ j }}{{ " + on_e * e" ~ j if tied }} as x{{ j }}{{ ", " if not loop.last }}{% endfor +%}
from accumulated
join loadings on time_key = {{ "2 * slot + cast(spared = 0 as integer)" if tied else "slot" }}
