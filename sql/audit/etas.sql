-- One row per row of a sample, with its outcome and its linear predictors only, which are then computed once.
select
    patient, stop, stratum, entry_slot, slot, event, weight,
    {{ (numbered("eta", models) + numbered("z", models)) | join(", ") }}
from {{ predictors }}
