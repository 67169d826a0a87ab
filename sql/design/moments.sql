-- One row per fold, with the sums that a sample's moments of the columns x0, x1, ... come from.
-- total, squares: weighted. low, high: the range. A column that is strictly 0 or 1 needs neither squares nor range.
-- event_total: over the events. ones: the events where a flag is 1, or where an encoding is not 0.
-- timed: weighted by follow-up, so that two columns which merely have the same counts are told apart.
-- pair0, pair1, ...: the weighted products of some pairs of columns.
with valued as (
    select
        fold,
        cast(event as double) as event,
        cast(stop as double) as stop,
        cast({{ weight }} as double) as weight
        {% for column in columns %}, cast({{ column }} as double) as x{{ loop.index0 }} {% endfor +%}
    from {{ rows }}
    where {{ weight }} > 0
)
select
    fold,
    sum(weight) as weight,
    sum(event) as events,
    sum(stop) as follow_up
    {% for x in every %}
    , sum(weight * {{ x }}) as {{ x }}_total
    , sum(event * {{ x }}) as {{ x }}_event_total
    , sum(stop * {{ x }}) as {{ x }}_timed
    {% endfor %}
    {% for x in spread %}
    , sum(weight * {{ x }} * {{ x }}) as {{ x }}_squares
    , min({{ x }}) as {{ x }}_low
    , max({{ x }}) as {{ x }}_high
    {% endfor %}
    {% for x in imputed %}, sum(event * floor({{ x }})) as {{ x }}_ones {% endfor +%}
    {% for x in encoded %}, sum(case when {{ x }} <> 0 then event else 0e0 end) as {{ x }}_ones {% endfor +%}
    {% for i, j in pairs %}, sum(weight * x{{ i }} * x{{ j }}) as pair{{ loop.index0 }} {% endfor +%}
from valued
group by fold
