{% from "macros/scoring.sql" import free_of_events, incidence %}
-- One row per patient. For each horizon, survival: the chance of no event of any kind by then; and incidence: the
-- chance of the event by then. Both are NULL without a linear predictor or a stratum, or beyond its follow-up.
with exposed as (
    select
        *
        {% for slot, total in horizons %}, case when {{ slot }} < {{ known }} then {{ total }} end as total_{{ loop.index0 }}{% endfor %}

    from {{ rows }}
)
select
    exposed.*
    {% for slot, _ in horizons %}
    , {{ free_of_events("total_" ~ loop.index0) }} as survival_{{ loop.index0 }}
    , {{ incidence("total_" ~ loop.index0, incidences and "by_" ~ slot) }} as incidence_{{ loop.index0 }}
    {% endfor %}
from exposed
{% if incidences %}
left join {{ incidences }} as incidences
    on incidences.curve = exposed.curve and incidences.ratio_0 = exposed.ratio_0 and incidences.ratio_1 = exposed.ratio_1
{% endif %}
