{% from "macros/columns.sql" import time_key %}
{% set columns = {"model": [], "deaths": [], "death_weight": [], "death_risk": [], "death_eta": [], "at_risk": []} %}
{% set layer = "layer, " if layered else "" %}
-- For each model and slot, one row for the patients with an event there and one for those censored, if it has any.
-- deaths, death_weight, death_risk, death_eta: the number, weight, risk and weighted eta of the sample's events.
-- at_risk: the total risk of the sample's patients who are followed at that event time.
with by_exit as (
    select
        {{ layer }}{{ time_key() }} as time_key
        {% for sample in samples %}
        {% set m, s = loop.index0, samples.index(sample) %}
        {% if m == s %}
        , {{ "cast(count(*) as double)" if sample == "true" else "sum(in_" ~ s ~ ")" }} as n_{{ s }}
        {{ ", sum(in_" ~ s ~ " * weight) as weight_" ~ s if weighted }}
        {% endif %}
        , sum(r_{{ m }}) as risk_{{ m }}
        , sum({{ "in_" ~ m ~ " * " if sample != "true" }}{{ "weight * " if weighted }}eta_{{ m }}) as eta_{{ m }}
        {% do columns.model.append("layer" if layered else m), columns.at_risk.append("at_risk_" ~ m) %}
        {% do columns.deaths.append("n_" ~ s), columns.death_weight.append(("weight_" if weighted else "n_") ~ s) %}
        {% do columns.death_risk.append("risk_" ~ m), columns.death_eta.append("eta_" ~ m) %}
        {% endfor %}
    from {{ scored }}
    group by {{ layer }}time_key
),
-- A slot's events come after its censored, so their row has the whole risk set. Ties are already merged.
accumulated as (
    select * {% for m in range(samples | length) %}, sum(risk_{{ m }}) over later as at_risk_{{ m }}{% endfor %}

    {{ sql.from_in_order("by_exit", "time_key desc", "later", "layer" if layered) }}
)
select
    model,
    {{ sql.shift_right("time_key", 1) }} as slot,
    cast(event * deaths as integer) as deaths,
    event * death_weight as death_weight,
    event * death_risk as death_risk,
    event * death_eta as death_eta,
    at_risk
from (
    select time_key, cast(1 - time_key % 2 as double) as event, {{ sql.unpivot(columns) }}
    from accumulated
    {{ "where time_key % 2 = 0" if events_only }}
) as by_model
