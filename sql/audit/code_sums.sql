-- One row per code and fold in which a patient has it.
-- print: a fingerprint of those patients and their values. Codes whose prints differ are no copies.
select
    code,
    fold,
    count(*) as patients,
    {{ "sum(events)" if counts_events else "0" }} as events,
    bit_xor({{ audit.entry_print("person", valued) }}) as print,
    {% if valued %}
    sum(weight * value) as total, sum(weight * value * value) as squares, min(value) as low, max(value) as high
    {% else %}
    sum(weight) as total, sum(weight) as squares, 1e0 as low, 1e0 as high
    {% endif %}
from {{ entries }} as entries
join {{ holders }} as holders using (person)
group by code, fold
