-- One row per interval, with just what some models' informations are summed from. Outside its sample, model m has 0.
-- tied_m: whether it is one of several events at one time that Efron's method splits.
select
    {{ kept | commas }}{{ "x" | numbered(numerics) | commas }}fold, slot, tag
    {% for m in models %}, event = 1 and spared_{{ m }} > 0 as tied_{{ m }}, r_{{ m }}, u_{{ m }}, residual_{{ m }}{% endfor +%}
from {{ expected }}
