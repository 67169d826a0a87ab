{% from "macros/numbering.sql" import numbered_rows %}
-- One row per unit, which is a patient or a cluster, with its fold.
-- Within the units that have an event, and within the others, order by the digest and deal out in turn.
with bucketed as (
    select *, cast(floor(digest / power(2e0, 52)) as integer) as bucket from {{ units }}
)
select *, (running - 1) % {{ folds }} + 1 as fold
from ({{ numbered_rows("bucketed", "digest", strata) }}) as ranked
