{% from "macros/columns.sql" import time_key %}
-- One row per model and value of the keys `by`: the comparable pairs in which the event has the higher eta, plus half
-- of those tied in eta, each weighing what its event does in each of the `cases`.
-- For unweighted rows on an engine whose `rank` can order a window's frame by a second column.
with keyed as not materialized (
    select *, {{ time_key() }} as time_key from {{ scored }}
),
-- In the order of eta, an event's rank among the rows so far, latest first, counts those that outlast it. Rows
-- with its own eta precede it only if they do not. A censored row needs no rank, and its frame is kept empty.
concordant as (
    {% for m in models %}
    select {{ by | commas }}{{ m }} as model{% for name in cases %}, sum({{ name }} * outlasting) as {{ name }}{% endfor +%}
    from (
        select
            {{ by | commas }}event,
            {% for name, case in cases.items() %}{{ case }} as {{ name }}, {% endfor +%}
            rank(order by time_key desc) over (
                {{ "partition by " ~ within | join(", ") if within }} order by eta_{{ m }}, time_key
                rows between unbounded preceding and (1 - event) * 1000000000 preceding
            ) - 1 as outlasting
        from keyed
    )
    where event = 1
    group by all
    {{ "union all" if not loop.last }}
    {% endfor %}
),
-- Only an eta that some event has can tie.
alike as (
    {% for m in models %}
    select {{ within | commas }}{{ m }} as model, eta_{{ m }} as eta, time_key, count(*) as n_rows
        {% for name, case in cases.items() %}, sum(event * {{ case }}) as {{ name }}{% endfor +%}
    from keyed
    where eta_{{ m }} in (select eta_{{ m }} from keyed where event = 1)
    group by all
    {{ "union all" if not loop.last }}
    {% endfor %}
),
tied as (
    select {{ by | commas }}model{% for name in cases %}, {{ name }} * sum(n_rows) over later / 2 as {{ name }}{% endfor +%}
    from alike
    window later as (
        partition by {{ within | commas }}model, eta order by time_key desc rows between unbounded preceding and 1 preceding
    )
)
select {{ by | commas }}model{% for name in cases %}, sum({{ name }}) as {{ name }}{% endfor +%}
from (select * from concordant union all select * from tied)
group by all
