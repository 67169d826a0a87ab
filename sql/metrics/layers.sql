-- One row per member and horizon, with follow-up ended there. A layer is one group at one horizon.
-- status: the outcome by the horizon, or 3 for having reached it, which takes a last slot of its own.
-- A row that starts after the horizon is in no risk set: its entry and its exit cancel in slot 0.
with judged as (
    select
        *,
        case
            {% if late_entry %}
            when entry >= horizon then -1
            {% endif %}
            when stop > horizon or (stop = horizon and outcome = 0) then 3
            else outcome
        end as fate,
        case h {% for h in horizons %}when {{ loop.index0 }} then risk_{{ h }} {% endfor %}end as risk
    from {{ members }}
    cross join {{ times }}
)
select
    cast(grp * {{ horizons | length }} + h as integer) as layer,
    part, stratum, unit, weight, eta, risk,
    cast(greatest(fate, 0) as tinyint) as status,
    case fate when 3 then {{ last_slot + 1 }} when -1 then 0 else slot end as slot
from judged
{{ "where risk is not null" if with_risk }}
