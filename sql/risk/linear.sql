{# The columns that remain from a step on: those that are asked for, and the codes that are still to be looked up. #}
{% macro kept(step) %}
slot, event, fold, tag, stop, weight{% for name in carried %}, {{ name }}{% endfor %}
{% for later in steps[step:] %}{% for code in later if code not in carried %}, {{ code }}{% endfor %}{% endfor %}
{% endmacro %}
-- One row per interval, with each model's linear predictor, eta_m, held within finite bounds.
-- A block of flags, or a factor, adds its share by one look-up of its code, a few blocks to a step.
with valued as (
    select
        slot, event, fold, tag, stop, {{ weight }} as weight
        {% for code in codes %}, {{ code }}{% endfor %}
        {% for expression in expressions %}
        , {{ expression }} as x{{ loop.index0 }}
        {% endfor %}
    from {{ rows }}
),
step_0 as (
    select
        {{ kept(0) }}
        {% for model in models %}
        {% set terms = [] %}
        {% if dense %}
        {% do terms.append(sql.inner_product(dense, "xs", slopes[loop.index0])) %}
        {% else %}
        {% for expression, slope in model.slopes.items() %}{% do terms.append("x" ~ numbered[expression] ~ " * " ~ slope | double) %}{% endfor %}
        {% endif %}
        {% if model.constant %}{% do terms.append(model.constant | double) %}{% endif %}
        , {{ terms | total }} as sum_0_{{ loop.index0 }}
        {% endfor %}
    from (select * {{ sql.as_list(dense, "xs") if dense }} from valued) as listed
)
{% for step in steps %}
{% set s = loop.index0 %}
, step_{{ s + 1 }} as (
    select
        {{ kept(s + 1) }}
        {% for model in models %}
        {% set m = loop.index0 %}
        , sum_{{ s }}_{{ m }}{% for code in step if code in model.lookups %} + {{ sql.at_code(code, m, model.lookups[code]) }}{% endfor %} as sum_{{ s + 1 }}_{{ m }}
        {% endfor %}
    from step_{{ s }} as earlier
    {{ sql.join_by_code("earlier", step, step) }}
)
{% endfor %}
select
    {{ kept(steps | length) }}
    {% for model in models %}
    {% set eta = "sum_" ~ steps | length ~ "_" ~ loop.index0 %}
    , {{ eta if model.bounded else "greatest(least(" ~ eta ~ ", " ~ limit | double ~ "), " ~ (-limit) | double ~ ")" }} as eta_{{ loop.index0 }}
    {% endfor %}
from step_{{ steps | length }}
