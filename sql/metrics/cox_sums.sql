-- One row per layer: its score and information, and the parts of its log likelihood. hazard: the baseline's total.
-- square_*: the size of the terms whose difference is the information.
select
    layer,
    max(furthest) as furthest,
    sum(share) as events,
    sum(share * ln(denominator)) as denominators,
    sum(share / denominator) as hazard
    {% for x in columns %}
    , sum(own_{{ x }}) as own_{{ x }}
    , sum(own_{{ x }} - share * mean_sum_{{ x }}) as score_{{ x }}
    , sum(share * mean_sum_{{ x }}_{{ x }}) as square_{{ x }}
    {% endfor %}
    {% for a, b in pairs %}
    , sum(share * (mean_sum_{{ a }}_{{ b }} - mean_sum_{{ a }} * mean_sum_{{ b }})) as {{ a }}_{{ b }}
    {% endfor %}
from {{ factors }}
group by layer
