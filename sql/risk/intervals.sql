-- One row per cohort row, and a second one for each late entry.
-- A patient who enters at s is at risk until their exit, less the time until s. The second row says so: it
-- exits at s, has no event and has the opposite weight. Every risk-set sum is linear in the weights, so
-- nothing else needs to know about start/stop rows.
{% for side in ["exit", "entry"] if side == "exit" or late_entry %}
{{ "union all" if not loop.first }}
select
    fold,
    tag,
    {% if side == "exit" %}
    stop,
    event
    {% else %}
    entry as stop,
    cast(0 as tinyint) as event
    {% endif %}
    {% if weighted or late_entry %}
    , {{ "-" if side == "entry" }}{{ "weight" if weighted else "1e0" }} as weight
    {% endif %}
    {% for name, expression in columns.items() %}
    , {{ expression }} as {{ name }}
    {% endfor %}
from {{ rows }}
{% endfor %}
