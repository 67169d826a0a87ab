-- The rows that are analysed: those that lack nothing that the study requires.
-- A factor's missing value is a level of its own.
select
    {{ carried | join(", ") }},
    {% for column in factors %}coalesce({{ column }}, '(missing)') as {{ column }}, {% endfor %}

    {{ "cast(competing = 1 as tinyint) as competing," if competing }}
    cast(event = 1 as tinyint) as event
from {{ extract }}
where {{ required | join(" is not null and ") }} is not null
