{# What the files in sql/metrics/ share. #}

{#
An event can be compared with exactly the rows of greater time key: those that leave after it, and those censored
at its own time. Tied events share a key, so they never pair.
#}
{% macro time_key() %}2 * slot + 1 - event{% endmacro %}

{# The rows of risk/scored.sql once for each of its `count` models, with `model` and `eta`. #}
{% macro by_model(scored, count, columns) %}
{% set etas = [] %}
{% for m in range(count) %}{% do etas.append("eta_" ~ m) %}{% endfor %}
select {{ columns | join(", ") }}, {{ sql.unpivot({"model": range(count) | list, "eta": etas}) if count > 1 else "0 as model, eta_0 as eta" }}
from {{ scored }}
{%- endmacro %}

{# Survival at a horizon, from the baseline cumulative hazard there. #}
{% macro survival(hazard, eta) %}exp(-({{ hazard }}) * exp({{ eta }})){% endmacro %}
