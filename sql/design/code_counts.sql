-- One row per fold, block and code: its weight, events and follow-up. A block's columns follow from its codes.
-- A cell is a code's place when all the blocks' codes are laid end to end.
select
    fold,
    coalesce({% for code, start in starts.items() %}{{ start }} + cast({{ code }} as integer), {% endfor %}null) as cell,
    cast({{ "sum(weight)" if weighted else "count(*)" }} as double) as weight,
    cast(sum(event) as double) as events,
    sum(cast(stop as double)) as follow_up,
    cast(sum({{ "event * weight" if weighted else "event" }}) as double) as event_weight
from {{ rows }}
{{ "where weight > 0" if weighted }}
group by grouping sets ((fold, {{ starts | join("), (fold, ") }}))
