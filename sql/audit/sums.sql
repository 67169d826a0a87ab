-- One row per model and group of rows that enter and leave together: its weighted sums. risk is weight * exp(eta).
with summed as (
    select
        stratum, entry_slot, slot, event, count(*) as n_rows, sum(weight) as weight
        {% for model in models %}
        {% set m = loop.index0 %}
        , sum(weight * eta{{ m }}) as eta{{ m }}, sum(weight * exp(eta{{ m }})) as risk{{ m }}
        , {{ "0e0" if model.direction is none else "sum(weight * z%d)" % m }} as z{{ m }}
        , {{ "0e0" if model.direction is none else "sum(weight * exp(eta%d) * z%d)" % (m, m) }} as risk_z{{ m }}
        {% endfor %}
    from {{ predictors }}
    group by stratum, entry_slot, slot, event
)
select
    stratum, entry_slot, slot, event, n_rows, weight, 0e0 as risk_zz,
    {{ sql.unpivot({
        "model": models | map(attribute="item") | list, "eta": numbered("eta", models), "risk": numbered("risk", models),
        "z": numbered("z", models), "risk_z": numbered("risk_z", models)
    }) }}
from summed
