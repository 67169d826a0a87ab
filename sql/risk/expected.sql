-- One row per interval. For each model m: u_m, the events that it expects of the row, and residual_m,
-- the observed events less those. The score is X' residual.
with expected as (
    select {{ sql.is_small("by_slot") }}
        scored.*
        {% for m, s in enumerate(suffixes) %}
        , spared{{ s }} as spared_{{ m }}
        , r_{{ m }} * (cumulative{{ s }} - cast(event as double) * by_slot.spared{{ s }}) as u_{{ m }}
        {% endfor %}
    from {{ scored }} as scored
    join {{ hazard }} as by_slot using ({{ keys | commas }}slot)
)
select
    *
    {% for m in range(suffixes | length) %}, cast(event as double) * weight * in_{{ m }} - u_{{ m }} as residual_{{ m }}{% endfor +%}
from expected
