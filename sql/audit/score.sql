-- For each model and column j: the score, the sum of x times the row's observed less expected events.
-- For a model with a direction d, also the j-th element of information × d, which is the fall of the score along d.
with residuals as (
    select
        sample.*
        {% for m, item in scored %}
        {% set exposure = "(h{0}.cumulative{1} - event * h{0}.spared{1}" ~ (" - e{0}.cumulative{1})" if late_entry else ")") %}
        , sample.weight * (event - exp(eta{{ m }}) * {{ exposure.format(m, "") }}) as score{{ m }}
        , sample.weight * exp(eta{{ m }}) * (z{{ m }} * {{ exposure.format(m, "") }} - {{ exposure.format(m, "_z") }}) as information{{ m }}
        {% endfor %}
    from {{ predictors }} as sample
    {% for m, item in scored %}
    join (select * from {{ hazard }} where model = {{ item }}) as h{{ m }} on h{{ m }}.slot = sample.slot
    {{ "join (select * from %s where model = %d) as e%d on e%d.slot = sample.entry_slot" % (hazard, item, m, m) if late_entry }}
    {% endfor %}
),
summed as (
    select
        count(*) as n_rows
        {% for residual in residuals %}
        {% for x in columns %}, sum({{ x }} * {{ residual }}) as {{ residual }}_{{ loop.index0 }}{% endfor %}

        {% endfor %}
    from residuals
)
select {{ sql.unpivot(cells) }}
from summed
