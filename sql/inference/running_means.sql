-- For each slot, one row for its events and one for its censored, with the means that their score residuals need.
-- h_j: the mean of x_j in each risk set so far, times the hazard's step there, summed. Efron spares the events a part.
-- m_j: in the events' row, the mean that they are compared with.
with steps as (
    select
        *,
        case when death_weight > 0 then 1e0 else 0e0 end as event,
        case when death_weight > 0 then 1 / death_weight else 0e0 end as per_death
    from {{ sums }}
),
accumulated as (
    select
        *
        {% for j in columns %}, sum(event * (a * s{{ j }} - b * e{{ j }})) over earlier as total{{ j }}{% endfor +%}
    {{ sql.from_in_order("steps", "time_key", "earlier", within) }}
)
select
    time_key
    {% for j in columns %}, total{{ j }} - event * (b * s{{ j }} - c * e{{ j }}) as h{{ j }}{% endfor +%}
    {% for j in columns %}, per_death * (step * s{{ j }} - spared * e{{ j }}) as m{{ j }}{% endfor +%}
from accumulated
