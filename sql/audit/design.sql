-- One row per row of the cohort, with model columns x0, x1, ... under a training sample's rules. One that lies far
-- from 0 is less its mean.
-- shift: the offset, with what the sample's own fits of any earlier blocks predict.
select
    fold, entry, entry_slot, stop, slot, event, weight,
    {% for parts, centre in design.columns %}
    {{ audit.product(parts) }}{{ " - " ~ figure(centre) if centre }} as x{{ loop.index0 }},
    {% endfor %}
    shift - {{ figure(design.offset_mean) }}
    {% for position, parts, part, terms in design.earlier %}
        + case when {{ audit.split(position, parts) }} = {{ part }} then {{ audit.centred_sum(terms) }} else 0e0 end
    {% endfor %}
    as shift
from {{ rows }} as cohort
{{ audit.join_encodings(design.encoded, encodings) }}
