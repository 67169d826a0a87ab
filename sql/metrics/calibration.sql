{% from "macros/scoring.sql" import survival %}
-- One row per decile. At each horizon h: its mean predicted risk, its Kaplan–Meier risk, its events by then and
-- its rows at risk just after. The Kaplan–Meier risk is unknown once follow-up has ended with survivors.
with by_decile as (
    select
        decile
        {% for h, horizon in enumerate(horizons) %}
        , 1 - sum(greatest(weight, 0) * {{ survival(hazards[h] | double, "hazard_ratio_0") }})
            / sum(greatest(weight, 0)) as predicted_{{ h }}
        , count(case when event = 1 and stop <= {{ horizon | double }} then 1 end) as events_{{ h }}
        , count(case when weight > 0 and stop > {{ horizon | double }} then 1 end)
            - count(case when weight < 0 and stop > {{ horizon | double }} then 1 end) as at_risk_{{ h }}
        {% endfor %}
    from {{ deciles }}
    group by decile
)
select
    by_decile.*
    {% for h in range(horizons | length) %}
    , case when at_risk_{{ h }} > 0 or survival_{{ h }} < 1e-12 then 1 - coalesce(survival_{{ h }}, 1e0) end as observed_{{ h }}
    {% endfor %}
from by_decile
left join {{ observed }} as observed on observed.subgroup = by_decile.decile
