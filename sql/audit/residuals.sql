-- One row per row of a sample. For each model, score: its weighted observed less expected events; and information: how
-- far that falls along the model's direction.
select
    {{ key }}
    {% for m, item in scored %}
    {% set exposure = "(h{0}.cumulative{1} - event * h{0}.spared{1}" ~ (" - e{0}.cumulative{1})" if late_entry else ")") %}
    , sample.weight * (event - exp(eta{{ m }}) * {{ exposure.format(m, "") }}) as score{{ m }}
    , sample.weight * exp(eta{{ m }}) * (z{{ m }} * {{ exposure.format(m, "") }} - {{ exposure.format(m, "_z") }}) as information{{ m }}
    {% endfor %}
from {{ predictors }} as sample
{% for m, item in scored %}
{% for h, slot in [("h" ~ m, "slot"), ("e" ~ m, "entry_slot")][:1 + late_entry] %}
join (select * from {{ hazard }} where model = {{ item }}) as {{ h }}
    on {{ h }}.slot = sample.{{ slot }}{{ " and %s.stratum = sample.stratum" % h if stratified }}
{% endfor %}
{% endfor %}
