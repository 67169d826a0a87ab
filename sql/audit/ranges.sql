-- One row per column in question, fold, and whether the rows are events: its range, and how many rows have it at 1,
-- and away from 0. For a column that is said to copy another: how far it lies from that, and from 1 less that.
with by_fold as (
    select
        fold,
        event,
        count(*) as n_rows
        {% for x, original in columns %}
        {% set j = loop.index0 %}
        , min({{ x }}) as low{{ j }}, max({{ x }}) as high{{ j }}
        , count(case when {{ x }} >= 1 then 1 end) as ones{{ j }}, count(case when {{ x }} <> 0 then 1 end) as moved{{ j }}
        , {{ "max(abs(%s - %s))" % (x, original) if original else "0e0" }} as apart{{ j }}
        , {{ "max(abs(%s + %s - 1))" % (x, original) if original else "0e0" }} as opposed{{ j }}
        {% endfor %}
    from {{ design }}
    group by fold, event
)
select
    fold, event, n_rows,
    {{ sql.unpivot({
        "j": places, "low": numbered("low", columns), "high": numbered("high", columns), "ones": numbered("ones", columns),
        "moved": numbered("moved", columns), "apart": numbered("apart", columns), "opposed": numbered("opposed", columns)
    }) }}
from by_fold
