-- One row per interval and model, with that model's residual. One list of sums then serves each model in turn, and
-- stays in the processor's cache.
select
    {{ "x" | numbered(numerics | unique) | commas }}model,
    case model {% for m in range(count) %}when {{ m }} then residual_{{ m }} {% endfor %}end as residual_0
from {{ expected }}
cross join range({{ count }}) as models(model)
