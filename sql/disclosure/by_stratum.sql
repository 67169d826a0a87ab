-- One row per stratum. For the j-th time: the events and the competing events by then, and the patients followed then.
-- They decide which baseline hazards the page gives, and never appear on it.
select
    {% for time in times %}
    count(case when event = 1 and stop <= {{ time | double }} then 1 end) as events_{{ loop.index0 }},
    count(case when {{ competing }} = 1 and stop <= {{ time | double }} then 1 end) as competing_{{ loop.index0 }},
    count(case when {{ entry }} < {{ time | double }} and stop >= {{ time | double }} then 1 end) as followed_{{ loop.index0 }},
    {% endfor %}
    {{ "stratum" if stratified else "0" }} as position
from {{ rows }}
{{ "group by stratum" if stratified }}
