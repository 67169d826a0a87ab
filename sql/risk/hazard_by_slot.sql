-- One row per slot, with the hazards of the models that stand side by side in a row of patients.
{% if models | length == 1 %}
select model, slot, cumulative as cumulative_0, spared as spared_0
from {{ hazard }}
{% else %}
select
    slot
    {% for m in models %}
    , max(case when model = {{ m }} then cumulative end) as cumulative_{{ m }}
    , max(case when model = {{ m }} then spared end) as spared_{{ m }}
    {% endfor %}
from {{ hazard }}
group by slot
{% endif %}
