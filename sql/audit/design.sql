-- One row per row of the cohort, with model columns x0, x1, ... under a training sample's rules. One that lies far
-- from 0 is less its mean.
-- unit: the row's cluster, or else its patient.
-- shift: the offset, with what the sample's own fits of any earlier blocks predict.
select
    patient, {{ unit }} as unit, fold, stratum, entry, entry_slot, stop, slot, event, competing, weight,
    {% for parts, centre in design.columns %}
    {{ audit.product(parts) }}{{ " - " ~ figure(centre) if centre }} as x{{ loop.index0 }},
    {% endfor %}
    shift - {{ figure(design.offset_mean) }}
    {% for position, parts, part, terms in design.earlier %}
        + case when {{ audit.split(position, parts) }} = {{ part }} then {{ audit.centred_sum(terms) }} else 0e0 end
    {% endfor %}
    as shift
from {{ rows }} as cohort{{ audit.join_code_parts(code_parts) }}
{{ audit.join_encodings(design.encoded, encodings) }}
