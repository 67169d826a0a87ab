-- One row: what the codes of a status mean. others: those that mark neither the event nor a competing one.
select
    count(distinct case when event = 0 and {{ competing }} = 0 then lower(cast(status as string)) end) as others,
    {% for value in values %}count(case when {{ value }} = 1 then 1 end) as {{ value }}, {% endfor +%}
    count(case when event = 1 then 1 end) as events,
    count(case when event = 1 and {{ competing }} = 1 then 1 end) as marked_twice
from {{ rows }}
