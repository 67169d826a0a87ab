-- One row per factor of each model's partial likelihood: a denominator, raised to the power `share`.
-- Breslow has one for each event time. Efron has one for each of its d events, and removes the fractions
-- f = 0, 1/d, ..., (d - 1)/d of those events' risk. A row without events stays, as a neutral factor.
with steps as (
    select
        *,
        {% if ties == "efron" %}
        greatest(deaths, 1) as d,
        {{ sql.count_to("greatest(deaths, 1)", "k") }}
        {% else %}
        1 as d,
        0 as k
        {% endif %}
    from {{ risk_sets }}
)
select
    {{ within | commas }}model,
    slot,
    death_weight / d as share,
    death_eta / d as eta,
    cast(k as double) / d as f,
    case when deaths > 0 then at_risk - death_risk * k / d else 1e0 end as denominator
from steps
