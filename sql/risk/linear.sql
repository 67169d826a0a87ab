-- One row per row, with each model's linear predictor: its terms, each times its coefficient, and a constant that
-- centres it on the training sample's means. A block of flags, or a factor, may be one term, looked up by its code.
select
    {{ kept | join(", ") }}
    {% for name, model in models.items() %}
    , {{ model.slopes | products | total }}{{ " + " ~ model.constant | double if model.constant }} as {{ name }}
    {% endfor %}
from {{ rows }} as terms
{{ sql.join_by_code("terms", tables) }}
