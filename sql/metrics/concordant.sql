-- One row per model and value of the keys `by`: the pairs in which the event has the `higher` eta, and half of those
-- that are tied in it. Only an eta that some event has can tie.
with alike as (
    {% for eta in etas %}
    select {{ within | commas }}{{ loop.index0 }} as model, {{ eta }} as eta, time_key, sum(own) as own, sum(weight) as weight
    from {{ rows }}
    where {{ eta }} in (select {{ eta }} from {{ rows }} where event = 1)
    group by {{ within | commas }}{{ eta }}, time_key
    {{ "union all" if not loop.last }}
    {% endfor %}
),
tied as (
    select {{ by | commas }}model, own * sum(weight) over later / 2 as concordant
    from alike
    window later as (
        partition by {{ within | commas }}model, eta order by time_key desc rows between unbounded preceding and 1 preceding
    )
)
select {{ by | commas }}model, coalesce(sum(concordant), 0e0) as concordant
from (select * from {{ higher }} union all select * from tied) as both_kinds
group by {{ by | commas }}model
