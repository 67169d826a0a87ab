-- One row per interval. For each model m: in_m, which is 1 in its sample and 0 outside, and its risk there,
-- r_m = weight * exp(eta_m). Outside, r_m is 0, since eta_m is finite.
select
    *
    {% for sample in samples %}
    {% set inside = "cast(" ~ sample ~ " as double)" %}
    , {{ inside }} as in_{{ loop.index0 }}
    , {{ inside ~ " * " if sample != "true" }}{{ "weight * " if weighted }}exp(eta_{{ loop.index0 }}) as r_{{ loop.index0 }}
    {% endfor %}
from {{ linear }}
