{% from "macros/running.sql" import running_total %}
-- One row per unit, which is a patient or a cluster, with its fold.
-- Within the units that have an event, and within the others, order by the digest and deal out in turn.
with bucketed as (
    select *, cast(floor(digest / power(2e0, 52)) as integer) as bucket from {{ units }}
)
select *, (running - 1) % {{ folds }} + 1 as fold
from ({{ running_total("bucketed", "1", "digest", strata) }}) as ranked
