{% import "macros/text.sql" as words %}
-- One row per row of the cohort, in its order, with some codes: flags as the bits of a few words, and the others as a
-- list of those that the patient has and a list of their values.
with placed as (
    select *, {{ sql.row_id() }} as place, {{ words.id(id, type) }} as patient from {{ rows }}
),
flags as (
    select {{ sql.is_small("homes") }} person{% for word in range(n_words) %}, bit_or(w{{ word }}) as w{{ word }}{% endfor +%}
    from {{ entries }} as entries
    join {{ flags }} as homes on entries.code = homes.code
    group by person
),
measures as (
    select {{ sql.is_small("homes") }} person, {{ sql.collect("position") }} as present, {{ sql.collect(value) }} as amounts
    from {{ entries }} as entries
    join {{ measures }} as homes on entries.code = homes.code
    group by person
)
select
    c{{ range(width) | join(", c") }}
    {% for word in range(n_words) %}, coalesce(w{{ word }}, 0) as w{{ word }}{% endfor +%}
    {% for absent in when_absent %}
    , coalesce({{ words.at_key("amounts", "present", loop.index0) }}, {{ absent | double }}) as m{{ loop.index0 }}
    {% endfor %}
from placed
left join {{ people }} as people on placed.patient = people.patient
{{ "left join flags on people.person = flags.person" if n_words }}
{{ "left join measures on people.person = measures.person" if when_absent }}
order by place
