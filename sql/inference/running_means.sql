-- One row per time key, with the means that its rows' score residuals need.
-- h_j: the mean of x_j in each risk set so far, times the hazard's step there, summed. Efron spares the events a part.
-- m_j: the mean that the key's events are compared with.
with steps as (
    select
        {{ within | commas }}time_key
        {% for j in columns %}
        , event * (a * s{{ j }} - b * e{{ j }}) as rise{{ j }}
        , event * (b * s{{ j }} - c * e{{ j }}) as spared{{ j }}
        , event * (step * s{{ j }} - spared * e{{ j }}) / (death_weight + (1 - event)) as m{{ j }}
        {% endfor %}
    from (select *, sign(death_weight) as event from {{ sums }}) as sums
),
accumulated as (
    {{ sql.running_sums("steps", totals, "time_key", [], strata) }}
)
select time_key{% for j in columns %}, total{{ j }} - spared{{ j }} as h{{ j }}, m{{ j }}{% endfor +%}
from accumulated
