-- One row per patient. digest: the first 60 bits of the MD5 of the seed and the id.
select
    patient,
    {{ sql.digest("concat(" ~ salt | text ~ ", cast(patient as string))") }} as digest,
    {% for key in keys %}min({{ key }}) as {{ key }}, {% endfor %}

    max(event) as event
from {{ rows }}
group by patient
