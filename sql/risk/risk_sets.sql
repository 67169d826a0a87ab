{% set columns = {"model": [], "risk": [], "eta": [], "n": [], "weight": []} %}
-- One row per model and slot.
-- at_risk: the total risk of the sample's patients who are followed at that event time.
-- deaths, death_weight, death_risk, death_eta: the number, weight, risk and weighted eta of its events.
with by_exit as (
    select
        {{ "layer, " if layered }}slot, event
        {% for sample in samples %}
        {% set m, s = loop.index0, samples.index(sample) %}
        {% if m == s %}
        , {{ "count(*)" if sample == "true" else "sum(in_" ~ s ~ ")" }} as n_{{ s }}
        {{ ", sum(in_" ~ s ~ " * weight) as weight_" ~ s if weighted }}
        {% endif %}
        , sum(r_{{ m }}) as risk_{{ m }}
        , sum({{ "in_" ~ m ~ " * " if sample != "true" }}{{ "weight * " if weighted }}eta_{{ m }}) as eta_{{ m }}
        {% do columns.model.append("layer" if layered else m), columns.risk.append("risk_" ~ m), columns.eta.append("eta_" ~ m) %}
        {% do columns.n.append("n_" ~ s), columns.weight.append(("weight_" if weighted else "n_") ~ s) %}
        {% endfor %}
    from {{ scored }}
    group by {{ "layer, " if layered }}slot, event
),
by_slot as (
    select
        model,
        slot,
        sum(risk) as risk,
        cast(sum(event * cast(n as double)) as integer) as deaths,
        sum(event * cast(weight as double)) as death_weight,
        sum(event * risk) as death_risk,
        sum(event * eta) as death_eta
    from (select slot, event, {{ sql.unpivot(columns) }} from by_exit) as by_model
    group by model, slot
)
select
    *,
    -- Ties are already merged, so a row frame is exact.
    sum(risk) over (
        partition by model order by slot desc rows between unbounded preceding and current row
    ) as at_risk
from by_slot
