-- For each model and column j: the score, the sum of x times the row's observed less expected events.
-- For a model with a direction d, also the j-th element of information × d, which is the fall of the score along d.
with residuals as (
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
),
summed as (
    select
        count(*) as n_rows
        {% for residual in residuals %}
        {% for x in columns %}, sum({{ x }} * {{ residual }}) as {{ residual }}_{{ loop.index0 }}{% endfor %}

        {% endfor %}
    from (select * from {{ design }} where fold <> {{ fold }}) as sample
    join residuals using ({{ key }})
)
select {{ sql.unpivot(cells) }}
from summed
