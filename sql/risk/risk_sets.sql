{% set death, event = ("1e0", "cast(1 - time_key % 2 as double)") if apart == "event" else ("cast(event as double)", "1e0") %}
-- For each slot, one row for the events that are summed `apart` there and one for the rest, if it has any.
-- For each model, deaths: the number of its sample's events in the row. If any, death_weight and death_eta: their weight and
-- weighted eta; death_risk: their risk, wherever Efron's method needs it; at_risk: that of the patients followed then.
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
)
select
    {{ (within + keys) | commas }}{{ sql.shift_right("time_key", 1) }} as slot
    {% for m, (s, suffix) in enumerate(zip(samples, suffixes)) %}
    , cast({{ event | times }}n_{{ s }} as integer) as deaths{{ suffix }}
    , {{ "weight" if weighted else "n" }}_{{ s }} as death_weight{{ suffix }}
    , risk_{{ m }} as death_risk{{ suffix }}
    , {{ event | times }}eta_{{ m }} as death_eta{{ suffix }}
    , at_risk{{ suffix }}
    {% endfor %}
from accumulated
{{ "where " ~ has_events if events_only }}
