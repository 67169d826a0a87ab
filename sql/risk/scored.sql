{% from "macros/columns.sql" import in_sample %}
-- One row per interval. For each model m: eta_m, its linear predictor, and r_m = weight * exp(eta_m).
-- A block of flags, or a factor, adds its share of eta by one look-up of its code.
-- in_m is 1 in the model's sample. Outside it in_m is 0 and so is r_m, since eta is held within finite bounds.
with valued as (
    select
        slot, event, fold, tag, stop, {{ weight }} as weight
        {% for code in codes %}, {{ code }}{% endfor %}
        {% for expression in numerics %}
        , {{ expression }} as x{{ loop.index0 }}
        {% endfor %}
    from {{ rows }}
),
linear as (
    select
        valued.*
        {% for model in models %}
        {% set m, terms = loop.index0, [] %}
        {% for code, values in model.lookups.items() %}{% do terms.append(sql.at_code(code, m, values)) %}{% endfor %}
        {% if dense %}
        {% do terms.append(sql.inner_product(dense, "xs", slopes[m])) %}
        {% else %}
        {% for expression, slope in model.slopes.items() %}{% do terms.append("x" ~ numerics[expression] ~ " * " ~ slope | double) %}{% endfor %}
        {% endif %}
        {% if model.constant %}{% do terms.append(model.constant | double) %}{% endif %}
        {% if model.bounded %}
        , {{ terms | total }} as eta_{{ m }}
        {% else %}
        , greatest(least({{ terms | total }}, {{ limit | double }}), {{ (-limit) | double }}) as eta_{{ m }}
        {% endif %}
        {% endfor %}
    from (select * {{ sql.as_list(dense, "xs") if dense }} from valued) as valued
    {{ sql.join_by_code("valued", looked_up, tables) }}
)
select
    *
    {% for model in models %}
    {% set inside = "cast(" ~ in_sample(model.folds, every) ~ " as double)" %}
    , {{ inside }} as in_{{ loop.index0 }}
    , {{ inside ~ " * " if model.folds is not none }}{{ "weight * " if weighted }}exp(eta_{{ loop.index0 }}) as r_{{ loop.index0 }}
    {% endfor %}
from linear
