-- The cohort as the model of its competing events sees it: they are the event, and the event competes.
select
    patient, fold, tag, entry, entry_slot, stop, slot, competing as event, event as competing, stratum, weight, shift
    {{ ([""] + carried) | join(", ") }}
from {{ cohort }}
