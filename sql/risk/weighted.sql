-- One row per interval of one model's sample, with just what its information is summed from.
-- tied: whether it is one of several events at one time that Efron's method splits.
select {{ carried | commas }}slot, event = 1 and spared_0 > 0 as tied, tag, weight > 0 as is_exit, r_0 as r, u_0 as u, residual_0
from {{ expected }}
