{% from "macros/columns.sql" import in_sample %}
-- One row per event of a sample, in the form that sums_by_time.sql reads: its stratum stands for the slot.
select *, stratum as slot, u as r
from (select *, part + 1 as fold from {{ events }}) as events
where {{ in_sample(folds) }}
