-- One row per row of the cohort, with each model's linear predictor, centred on its training sample's means.
select
    *
    {% for name, predictor in predictors.items() %}
    {% set terms = ["shift"] if shifted else [] %}
    {% for column, slope in predictor.slopes %}{% do terms.append(column ~ " * " ~ slope | double) %}{% endfor %}
    , {{ terms | total }} - ({{ predictor.centre | double }}) as {{ name }}
    {% endfor %}
from {{ rows }}
