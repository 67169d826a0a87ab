-- The members, as keyed.sql gives them, with what ranks them as eta_0.
-- pool: the group, fold and stratum, which the two of a pair share. As one number they sort twice as fast.
-- Forwards, an event meets all who outlast it. Backwards, it meets those who had a competing event before it: time is
-- turned round, and only they have weight as the second of a pair.
select
    (cast(grp as bigint) * {{ folds }} + fold) * {{ strata }} + stratum as pool,
    {{ marker }} as eta_0,
    cast(outcome = 1 as tinyint) as event,
    case when outcome = 1 then weight else 0e0 end as own,
    {% if backwards %}
    -slot as time_key, (outcome - 1) * weight * {{ backwards }} as weight
    {% else %}
    slot - cast(outcome = 1 as integer) as time_key, weight
    {% endif %}
from {{ members }}
{{ "join " ~ censoring ~ " using (grp, stratum, slot)" if backwards }}
where {{ marker }} is not null{{ " and outcome > 0" if backwards }}
