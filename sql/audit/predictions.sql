-- One row per model and held-out row, with its linear predictor eta.
select
    {{ "patient, unit, " if identified }}stratum, entry, entry_slot, stop, slot, event, competing, weight, 0e0 as z,
    {{ sql.unpivot({"model": models | map(attribute="item") | list, "eta": numbered("eta", models)}) }}
from {{ predictors }}
