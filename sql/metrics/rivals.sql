-- The members, as concordant_by_*.sql take them, with each event's weight in each concordance.
-- Forwards, an event meets all who outlast it. Backwards, it meets those who had a competing event before it: time is
-- turned round, and only they have weight as the second of a pair.
select
    grp, fold, stratum,
    {{ marker }} as eta_0,
    cast(outcome = 1 as tinyint) as event
    {% for name, (horizon, factor) in cases.items() %}
    , case when outcome = 1 and stop <= {{ horizon | double }} then weight * {{ factor }} else 0e0 end as {{ name }}
    {% endfor %}
    {% if backwards %}
    , {{ last_slot }} + 2 - slot - outcome as slot, (outcome - 1) * weight * {{ backwards }} as weight
    {% else %}
    , slot, weight
    {% endif %}
from {{ members }}
join {{ censoring }} using (grp, stratum, slot)
where {{ marker }} is not null{{ " and outcome > 0" if backwards }}
