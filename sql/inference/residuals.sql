-- One row per interval. r: its weighted risk. u_0: the events that the model expects of it, weighted.
-- residual_0: its weighted events, less those. time_key: one for a slot, and the even one below for its tied events,
-- where Efron's method splits them.
select
    {{ kept | commas }}slot, event, weight, r_0 as r, u_0, residual_0,
    2e0 * slot + case when event = 1 and spared_0 > 0 then 0e0 else 1e0 end as time_key
from {{ expected }}
