-- One row per slot, in each layer if the models are layers. For each model:
-- cumulative: the baseline cumulative hazard. spared: the part of this slot's step that Efron's method
-- spares the events themselves. a, b, c: the weights of the risk-set means in the information.
with steps as (
    select
        {{ (within + keys) | commas }}slot
        {% for m in suffixes %}
        , sum(loglik{{ m }}) as loglik{{ m }}
        , sum(share{{ m }} / denominator{{ m }}) as step{{ m }}
        , sum(share{{ m }} * f{{ m }} / denominator{{ m }}) as spared{{ m }}
        , sum(share{{ m }} / denominator{{ m }} / denominator{{ m }}) as a{{ m }}
        , sum(share{{ m }} * f{{ m }} / denominator{{ m }} / denominator{{ m }}) as b{{ m }}
        , sum(share{{ m }} * f{{ m }} * f{{ m }} / denominator{{ m }} / denominator{{ m }}) as c{{ m }}
        {% endfor %}
    from {{ denominators }}
    group by {{ (within + keys) | commas }}slot
)
{{ sql.running_sums("steps", cumulative, "slot", keys, strata) }}
