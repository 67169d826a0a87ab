-- One row per analysed row, with its patient's fold and its place among the event times.
-- patient: with a long table of codes, their number there.
-- tag: 31 bits of the patient's digest. Summed over any rows, it identifies the patients that they belong to.
-- The rows are stored fold by fold, so that a statement can pass over a fold without reading it.
select
    {{ "people.person" if people else "analysed." ~ key }} as patient,
    folds.fold,
    cast(folds.digest % 2147483648 as integer) as tag,
    {{ "analysed.entry" if "entry" in roles else "-1e0" }} as entry,
    {{ "entries.slot" if "entry" in roles else "0" }} as entry_slot,
    analysed.stop,
    stops.slot,
    analysed.event,
    {{ "analysed.competing" if "competing" in roles else "cast(0 as tinyint)" }} as competing,
    {{ "strata.stratum" if strata else "cast(0 as tinyint)" }} as stratum,
    {{ "analysed.weight" if "weight" in roles else "1e0" }} as weight,
    {{ "analysed.shift" if "shift" in roles else "0e0" }} as shift
    {{ ([""] + carried) | join(", analysed.") }}
from {{ rows }} as analysed
join {{ folds }} as folds using ({{ key }})
{{ "join " ~ people ~ " as people on people.patient = cast(analysed.patient as string)" if people }}
join {{ slots }} as stops on stops.time = analysed.stop
{{ "join " ~ slots ~ " as entries on entries.time = analysed.entry" if "entry" in roles }}
{{ "join " ~ strata ~ " as strata on strata.label = analysed.stratum" if strata }}
{{ sql.clustered_by("folds.fold") }}
