-- One row per model and value of the keys `by`: the comparable pairs in which the event has the higher eta.
-- For unweighted rows on an engine whose `rank` can order a window's frame by a second column.
-- In the order of eta, an event's rank among the rows so far, latest first, counts those that outlast it. Rows
-- with its own eta precede it only if they do not. A censored row needs no rank, and its frame is kept empty.
{% for eta in etas %}
select {{ by | commas }}{{ loop.index0 }} as model, cast(sum(outlasting) as double) as concordant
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
