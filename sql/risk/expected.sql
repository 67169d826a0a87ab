-- One row per interval. For each model m: u_m, the events that it expects of the row, and residual_m,
-- the observed events less those. The score is X' residual.
with by_slot as (
    select
        slot
    {% if width == 1 %}
        , model, cumulative as cumulative_0, spared as spared_0
    from {{ hazard }}
    {% else %}
        {% for m in range(width) %}
        , max(case when model = {{ m }} then cumulative end) as cumulative_{{ m }}
        , max(case when model = {{ m }} then spared end) as spared_{{ m }}
        {% endfor %}
    from {{ hazard }}
    group by slot
    {% endif %}
),
expected as (
    select /*+ broadcast(by_slot) */
        scored.*
        {% for m in range(width) %}
        , r_{{ m }} * (cumulative_{{ m }} - cast(event as double) * spared_{{ m }}) as u_{{ m }}
        {% endfor %}
    from {{ scored }} as scored
    join by_slot on scored.slot = by_slot.slot {{ "and scored.layer = by_slot.model" if layered }}
)
select
    *
    {% for m in range(width) %}
    , cast(event as double) * weight * in_{{ m }} - u_{{ m }} as residual_{{ m }}
    {% endfor %}
from expected
