{% from "macros/metrics.sql" import survival %}
-- One row: the Brier score of each model m at each horizon h, or NULL if nobody is followed past it.
-- An event by the horizon stands for its own share of the fall in Kaplan–Meier survival, and those at risk just
-- after the horizon share the survival that remains. That is weighting by 1 / G(T−) and 1 / G(t), where G is
-- the Kaplan–Meier curve of censoring, in a form that also holds with late entry.
with events as (
    select
        count(*) as n_rows
        {% for own in hazards %}
        {% set m = loop.index0 %}
        {% for horizon, hazard in zip(horizons, own) %}
        , sum(
            case when scored.stop <= {{ horizon | double }}
            then weight * mass * {{ survival((2 * hazard) | double, "eta_" ~ m) }} end
        ) as loss_{{ m }}_{{ loop.index0 }}
        {% endfor %}
        {% endfor %}
    from {{ scored }} as scored
    join {{ steps }} as steps on scored.slot = steps.slot
    where event = 1
),
survivors as (
    select
        count(*) as n_rows
        {% for horizon in horizons %}
        {% set h, followed = loop.index0, "case when stop > " ~ horizon | double %}
        , sum({{ followed }} then case when weight > 0 then 1 else -1 end end) as n_{{ h }}
        , sum({{ followed }} then weight end) as weight_{{ h }}
        {% for own in hazards %}
        {% set risk = "(1 - " ~ survival(own[h] | double, "eta_" ~ loop.index0) ~ ")" %}
        , sum({{ followed }} then weight * power({{ risk }}, 2) end) as loss_{{ loop.index0 }}_{{ h }}
        {% endfor %}
        {% endfor %}
    from {{ scored }}
)
select
    {% for horizon in horizons %}
    {% set h, remaining = loop.index0, "coalesce(survival_" ~ loop.index0 ~ ", 1e0)" %}
    case when n_{{ h }} > 0 then {{ remaining }} * (1 - {{ remaining }}) end as null_{{ h }}
    {% for own in hazards %}
    {% set loss = "loss_" ~ loop.index0 ~ "_" ~ h %}
    , case when n_{{ h }} > 0
        then coalesce(events.{{ loss }}, 0e0) + {{ remaining }} * survivors.{{ loss }} / weight_{{ h }}
    end as brier_{{ loop.index0 }}_{{ h }}
    {% endfor %}
    {{ "," if not loop.last }}
    {% endfor %}
from events
cross join survivors
left join {{ observed }} as observed on true
