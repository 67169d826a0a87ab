-- One row per row of a sample, with each model's linear predictor eta, and z: the change in eta along a direction.
-- Both are 0 at the training sample's means. A fold that is held out is absent. Fold 0 stands for none.
with products as (
    select
        *
        {% for beta, of_codes, at_means in vectors %}
        , {{ audit.linear(beta, listed) }}{{ " + coalesce(c%d, 0e0)" % of_codes if of_codes }} - {{ figure(at_means) }} as p{{ loop.index0 }}
        {% endfor %}
    from (select * {{ sql.as_list(listed, "xs") if listed and not masked }} from {{ design }} where fold {{ "=" if held_out else "<>" }} {{ fold }}) as sample
    {{ audit.join_code_parts(code_parts) }}
)
select
    *
    {% for model in models %}
    , {{ audit.bounded("shift + p" ~ model.beta) }} as eta{{ loop.index0 }}, {{ "0e0" if model.direction is none else "p" ~ model.direction }} as z{{ loop.index0 }}
    {% endfor %}
from products
