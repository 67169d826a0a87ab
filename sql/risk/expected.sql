-- One row per interval. For each model m: u_m, the events that it expects of the row, and residual_m,
-- the observed events less those. The score is X' residual.
with by_slot as (
    select
        slot
        {% for m in range(models | length) %}
        , max(case when model = {{ m }} then cumulative end) as cumulative_{{ m }}
        , max(case when model = {{ m }} then spared end) as spared_{{ m }}
        {% endfor %}
    from {{ hazard }}
    group by slot
),
expected as (
    select /*+ broadcast(by_slot) */
        scored.*
        {% for m in range(models | length) %}
        , r_{{ m }} * (cumulative_{{ m }} - cast(event as double) * spared_{{ m }}) as u_{{ m }}
        {% endfor %}
    from {{ scored }} as scored
    join by_slot on scored.slot = by_slot.slot
)
select
    *
    {% for model in models %}
    , cast(event as double) * weight * in_{{ loop.index0 }} - u_{{ loop.index0 }} as residual_{{ loop.index0 }}
    {% endfor %}
from expected
