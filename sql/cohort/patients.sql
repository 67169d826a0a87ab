-- One row per patient.
-- digest: the MD5 of the seed and the id, which no row order, engine or version changes. One fold needs none.
select
    patient,
    {{ sql.digest("concat(" ~ salt | text ~ ", cast(patient as string))") if hashed else "0" }} as digest,
    {% for key in keys %}min({{ key }}) as {{ key }}, {% endfor %}
    max(event) as event,
    count(*) as n_rows
from {{ rows }}
group by patient
