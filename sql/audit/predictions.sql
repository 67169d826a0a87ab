-- One row per model and held-out row, with its linear predictor eta.
select
    entry, entry_slot, stop, slot, event, weight, 0e0 as z,
    {{ sql.unpivot({"model": models | map(attribute="item") | list, "eta": numbered("eta", models)}) }}
from {{ predictors }}
