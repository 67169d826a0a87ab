-- One row per group: its patients and their outcomes, over all follow-up and by each horizon.
select
    grp,
    count({{ "distinct patient" if changing else "*" }}) as patients,
    count(case when outcome = 1 then 1 end) as events,
    count(case when outcome = 2 then 1 end) as competing
    {% for h, horizon in enumerate(horizons | map("double")) %}
    , count(case when outcome = 1 and stop <= {{ horizon }} then 1 end) as events_{{ h }}
    , count(case when outcome = 2 and stop <= {{ horizon }} then 1 end) as competing_{{ h }}
    , count(case when {{ "entry < " ~ horizon ~ " and " if late_entry }}(stop > {{ horizon }} or (stop = {{ horizon }} and outcome = 0)) then 1 end) as reached_{{ h }}
    , count({{ "distinct" if changing }} case when risk_{{ h }} is null then {{ "patient" if changing else 1 }} end) as without_risk_{{ h }}
    {% endfor %}
from {{ members }}
where weight > 0
group by grp
