-- One row per model and row of the cohort, with its linear predictor eta, and z: the change in eta along its direction.
select
    unit, stratum, entry_slot, slot, event, weight,
    {{ sql.unpivot({"model": models | map(attribute="item") | list, "eta": numbered("eta", models), "z": numbered("z", models)}) }}
from {{ predictors }}
