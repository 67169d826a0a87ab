-- The ranked rows, with the two columns of a restricted cubic spline of their risk's complementary log-log.
-- The first is 0 at the middle knot. A layer without three distinct knots has no bend.
select
    layer, 0 as part, slot, status, weight, mass, stands_for, risk,
    cloglog - middle as line,
    of_low * past_low * past_low * past_low
        + of_middle * past_middle * past_middle * past_middle
        + of_high * past_high * past_high * past_high as bend
from (
    select
        *,
        greatest(cloglog - low, 0e0) as past_low,
        greatest(cloglog - middle, 0e0) as past_middle,
        greatest(cloglog - high, 0e0) as past_high
    from {{ ranked }}
    join {{ knots }} using (layer)
) as knotted
