-- One row per patient. a and b: fingerprints of their first row's candidates, in two halves that take them in turn.
-- course: a fingerprint of all their rows' candidates, times and events. Twins are patients with the same course.
with printed as (
    select
        patient, fold, entry, stop, slot, event,
        {{ audit.fingerprint(first_half) }} as a,
        {{ audit.fingerprint(second_half) }} as b
    from {{ cohort }}
    {{ "left join " ~ code_prints ~ " using (patient)" if code_prints }}
)
{% if several_rows %}
select
    min(fold) as fold, min(entry) as entry, max(stop) as stop, max(slot) as slot, max(event) as event,
    min_by(a, stop) as a,
    min_by(b, stop) as b,
    bit_xor({{ audit.fingerprint(["a", "b", "entry", "stop", "event"]) }}) as course
from printed
group by patient
{% else %}
select fold, entry, stop, slot, event, a, b, {{ audit.fingerprint(["a", "b", "entry", "stop", "event"]) }} as course
from printed
{% endif %}
