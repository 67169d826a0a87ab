-- One row per row of a warehouse's cohort, with what its long table adds. The sums are NULL, and so the scores, for a
-- patient who has no id or a faulty entry. A code without a row is 0 or missing, as it was in training.
select
    cohort.*
    {% for name in sums %}, case when patient_plain is not null and coalesce(faults, 0) = 0 then coalesce({{ name }}_sum, 0e0) end as {{ name }}{% endfor +%}
    {% for name, absent in pivoted.items() %}, case when {{ name }}_rows > 0 then {{ name }}_amount else {{ absent }} end as {{ name }}{% endfor +%}
from {{ cohort }} as cohort
left join {{ by_patient }} as by_patient on cohort.patient_plain = by_patient.person_plain
