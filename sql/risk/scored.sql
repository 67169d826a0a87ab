-- One row per interval. For each model m: in_m, which is 1 in its sample and 0 outside, and its risk there,
-- r_m = weight * exp(eta_m). Outside, r_m is 0, since eta_m is finite.
select
    *
    {% for m, in_sample in enumerate(inside) %}
    , {{ in_sample }} as in_{{ m }}
    , {{ in_sample | times }}{{ weight | times }}exp(eta_{{ m }}) as r_{{ m }}
    {% endfor %}
from {{ linear }}
