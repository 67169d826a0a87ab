-- One row per censored patient. Their score residual is residual * x + r * h, so u weighs x x' in its square.
select *, residual_0 * residual_0 as u
from {{ rows }}
where event = 0 and r * r > 0
