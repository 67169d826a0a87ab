{# What the files in sql/metrics/ share. #}

{# Survival at a horizon, from the baseline cumulative hazard there. #}
{% macro survival(hazard, eta) %}exp(-({{ hazard }}) * exp({{ eta }})){% endmacro %}
