-- One row per kind of pair. In a pair, one patient's follow-up ends while a row of the other is still at risk.
-- first_event, second_event: whether each patient has an event in the end.
-- For each column, over the pairs in which both values are known: their count, how many more have the greater
-- value in the second patient than in the first, and the mean distance between the values.
with paired as (
    select
        a.has_event as first_event,
        b.has_event as second_event
        {% for column in columns %}, cast(b.{{ column }} as double) - a.{{ column }} as {{ column }}{% endfor %}

    from {{ sample }} as b
    join {{ sample }} as a on a.bucket = b.bucket
    where a.is_last
        and a.tag <> b.tag
        and (b.start < a.stop or a.stop = 0)
        and (a.stop < b.stop or (a.stop = b.stop and a.event > b.event))
)
select
    first_event,
    second_event,
    {% for column in columns %}
    count({{ column }}) as {{ column }}_pairs,
    cast(sum(sign({{ column }})) as double) as {{ column }}_excess,
    avg(abs({{ column }})) as {{ column }}_distance,
    {% endfor %}
    count(*) as pairs
from paired
group by first_event, second_event
