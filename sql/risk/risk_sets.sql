{% from "macros/columns.sql" import time_key %}
-- For each model and slot, one row for the patients with an event there and one for those censored, if it has any.
-- deaths, death_weight, death_risk, death_eta: the number, weight, risk and weighted eta of the sample's events.
-- at_risk: the total risk of the sample's patients who are followed at that event time.
with by_exit as (
    select
        {{ (keys + within) | commas }}{{ time_key() }} as time_key
        {% for s in samples | unique %}, sum(in_{{ s }}) as n_{{ s }}{% endfor +%}
        {% for s in samples | unique if weighted %}, sum(in_{{ s }} * weight) as weight_{{ s }}{% endfor +%}
        {% for m in models %}
        , sum(r_{{ m }}) as risk_{{ m }}
        , sum({{ inside[m] | times }}{{ weight | times }}eta_{{ m }}) as eta_{{ m }}
        {% endfor %}
    from {{ scored }}
    group by {{ (keys + within) | commas }}time_key
),
-- A slot's events come after its censored, so their row has the whole risk set. Ties are already merged.
accumulated as (
    select
        *
        {% for m in models %}, sum(risk_{{ m }}) over later as at_risk_{{ m }}{% endfor +%}
    {{ sql.from_in_order("by_exit", "time_key desc", "later", keys + within) }}
),
by_model as (
    select
        {{ within | commas }}time_key,
        cast(1 - time_key % 2 as double) as event,
        {{ sql.unpivot({
            "model": numbers,
            "deaths": "n_" | numbered(samples),
            "death_weight": ("weight_" if weighted else "n_") | numbered(samples),
            "death_risk": "risk_" | numbered(models),
            "death_eta": "eta_" | numbered(models),
            "at_risk": "at_risk_" | numbered(models),
        }) }}
    from accumulated
    {{ "where time_key % 2 = 0" if events_only }}
)
select
    {{ within | commas }}model,
    {{ sql.shift_right("time_key", 1) }} as slot,
    cast(event * deaths as integer) as deaths,
    event * death_weight as death_weight,
    event * death_risk as death_risk,
    event * death_eta as death_eta,
    at_risk
from by_model
