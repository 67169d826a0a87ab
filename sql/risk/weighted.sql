-- One row per interval of one model's sample, with just what its information is summed from.
select {{ carried | commas }}slot, event, tag, weight > 0 as is_exit, r_0 as r, u_0 as u, residual_0
from {{ expected }}
