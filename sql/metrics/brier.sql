{% from "macros/scoring.sql" import survival %}
-- One row: the Brier score of each model m at each horizon h, or NULL if nobody is followed past it.
-- An event by the horizon stands for its own share of the fall in Kaplan–Meier survival, and those at risk just
-- after the horizon share the survival that remains. That is weighting by 1 / G(T−) and 1 / G(t), where G is
-- the Kaplan–Meier curve of censoring, in a form that also holds with late entry.
with events as (
    select
        count(*) as n_rows
        {% for m, h, horizon, hazard in cases %}
        , sum(
            case when scored.stop <= {{ horizon | double }}
            then weight * mass * power({{ survival(hazard, "hazard_ratio_" ~ m) }}, 2) end
        ) as loss_{{ m }}_{{ h }}
        {% endfor %}
    from {{ scored }} as scored
    join {{ steps }} as steps on scored.slot = steps.slot
    where event = 1
),
survivors as (
    select
        count(*) as n_rows
        {% for h, horizon in enumerate(horizons) %}
        , sum(case when stop > {{ horizon | double }} then case when weight > 0 then 1 else -1 end end) as n_{{ h }}
        , sum(case when stop > {{ horizon | double }} then weight end) as weight_{{ h }}
        {% endfor %}
        {% for m, h, horizon, hazard in cases %}
        , sum(
            case when stop > {{ horizon | double }}
            then weight * power(1 - {{ survival(hazard, "hazard_ratio_" ~ m) }}, 2) end
        ) as loss_{{ m }}_{{ h }}
        {% endfor %}
    from {{ scored }}
)
select
    survivors.n_rows
    {% for m, h, _, _ in cases %}
    , case when n_{{ h }} > 0
        then coalesce(events.loss_{{ m }}_{{ h }}, 0e0)
            + coalesce(survival_{{ h }}, 1e0) * survivors.loss_{{ m }}_{{ h }} / weight_{{ h }}
    end as brier_{{ m }}_{{ h }}
    {% endfor %}
from events
cross join survivors
left join {{ observed }} as observed on true
