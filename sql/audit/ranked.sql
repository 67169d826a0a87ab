-- The held-out rows. below: how many of its model's rows have a lower eta. decile: how many whole tenths those are.
with ranked as (
    {{ audit.with_below(predictions, "eta", "floor(16 * eta)", "model") }}
)
select *, cast(floor(10e0 * below / whole) as integer) as decile
from ranked
join (select model, count(*) as whole from {{ predictions }} group by model) as sizes using (model)
