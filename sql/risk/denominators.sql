-- One row per factor of the partial likelihood: for each model a denominator, raised to the power `share`.
-- Breslow has one for each event time. Efron has one for each of its d events, and removes the fractions
-- f = 0, 1/d, ..., (d - 1)/d of those events' risk. A model with fewer events, or none, has neutral factors for the rest.
with steps as (
    select
        *
        {% for m in suffixes %}, {{ "greatest(deaths" ~ m ~ ", 1)" if efron else 1 }} as d{{ m }}{% endfor +%}
        , {{ sql.count_to("greatest(" ~ "deaths" | numbered(suffixes) | commas ~ "1)", "k") if efron else "0 as k" }}
    from {{ risk_sets }}
),
factors as (
    select
        *
        {% for m in suffixes %}
        , case when k < deaths{{ m }} then death_weight{{ m }} / d{{ m }} else 0e0 end as share{{ m }}
        , cast(k as double) / d{{ m }} as f{{ m }}
        , case when k < deaths{{ m }} then at_risk{{ m }} - death_risk{{ m }} * k / d{{ m }} else 1e0 end
            as denominator{{ m }}
        {% endfor %}
    from steps
)
select
    *
    {% for m in suffixes %}
    , cast(k = 0 as double) * death_eta{{ m }} - share{{ m }} * ln(denominator{{ m }}) as loglik{{ m }}
    {% endfor %}
from factors
