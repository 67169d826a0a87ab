{# What the files in sql/metrics/ share. #}

{#
An event can be compared with exactly the rows of greater time key: those that leave after it, and those censored
at its own time. Tied events share a key, so they never pair.
#}
{% macro time_key() %}2 * slot + 1 - event{% endmacro %}

{# Survival at a horizon, from the baseline cumulative hazard there. #}
{% macro survival(hazard, eta) %}exp(-({{ hazard }}) * exp({{ eta }})){% endmacro %}
