-- One row per model and value of the keys `by`: the comparable pairs in which the event has the higher eta, plus half
-- of those tied in eta. For unweighted rows on an engine whose `rank` can order a window's frame by a second column.
-- In the order of eta, an event's rank among the rows so far, latest first, counts those that outlast it. Rows
-- with its own eta precede it only if they do not. A censored row needs no rank, and its frame is kept empty.
with concordant as (
    {% for eta in etas %}
    select {{ by | commas }}{{ loop.index0 }} as model, sum(outlasting) as concordant
    from (
        select
            {{ by | commas }}event,
            rank(order by time_key desc) over (
                {{ "partition by " ~ within | join(", ") if within }} order by {{ eta }}, time_key
                rows between unbounded preceding and (1 - event) * 1000000000 preceding
            ) - 1 as outlasting
        from {{ rows }}
    )
    where event = 1
    group by all
    {{ "union all" if not loop.last }}
    {% endfor %}
),
-- Only an eta that some event has can tie.
alike as (
    {% for eta in etas %}
    select {{ within | commas }}{{ loop.index0 }} as model, {{ eta }} as eta, time_key, count(*) as n_rows, sum(event) as events
    from {{ rows }}
    where {{ eta }} in (select {{ eta }} from {{ rows }} where event = 1)
    group by all
    {{ "union all" if not loop.last }}
    {% endfor %}
),
tied as (
    select {{ by | commas }}model, events * sum(n_rows) over later / 2 as concordant
    from alike
    window later as (
        partition by {{ within | commas }}model, eta order by time_key desc rows between unbounded preceding and 1 preceding
    )
)
select {{ by | commas }}model, cast(sum(concordant) as double) as concordant
from (select * from concordant union all select * from tied)
group by all
