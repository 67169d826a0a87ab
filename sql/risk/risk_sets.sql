{% set death = "1e0" if apart == "event" else "cast(event as double)" %}
-- For each model and slot, one row for the events that are summed `apart` there and one for the rest, if it has any.
-- deaths, death_weight, death_eta: the number, weight and weighted eta of the sample's events in the row.
-- death_risk: their risk, wherever Efron's method needs it. at_risk: that of the patients followed at their time.
with by_exit as (
    select
        {{ keys | commas }}{{ time_key }} as time_key{{ ", max(stratum) as stratum" if within }}
        {% for s in samples | unique %}, sum({{ death | times }}in_{{ s }}) as n_{{ s }}{% endfor +%}
        {% for s in samples | unique if weighted %}, sum({{ death | times }}in_{{ s }} * weight) as weight_{{ s }}{% endfor +%}
        {% for m in models %}
        , sum(r_{{ m }}) as risk_{{ m }}
        , sum({{ death | times }}{{ inside[m] | times }}{{ weight | times }}eta_{{ m }}) as eta_{{ m }}
        {% endfor %}
    from {{ scored }}
    group by {{ keys | commas }}time_key
),
-- A slot's events come after its censored, so their row has the whole risk set. Ties are already merged.
accumulated as (
    {{ sql.running_sums("by_exit", at_risk, "time_key desc", keys, strata) }}
),
by_model as (
    select
        {{ within | commas }}time_key,
        {{ "cast(1 - time_key % 2 as double)" if apart == "event" else "1e0" }} as event,
        {{ sql.unpivot({
            "model": numbers,
            "deaths": "n_" | numbered(samples),
            "death_weight": ("weight_" if weighted else "n_") | numbered(samples),
            "death_risk": "risk_" | numbered(models),
            "death_eta": "eta_" | numbered(models),
            "at_risk": "at_risk_" | numbered(models),
        }) }}
    from accumulated
    {{ "where " ~ has_events if events_only }}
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
