{% import "macros/text.sql" as words %}
-- One row per row of a warehouse table, with each of its columns c0, c1, ... as text too, or NULL if it is missing.
-- Their types are not known, and only that cast is open to booleans, numbers and text everywhere.
with written as (
    select
        *
        {% for column in columns %}, cast({{ column }} as text) as {{ column }}_written{% endfor %}

    from {{ rows }}
)
select
    *
    {% for column in columns %}, {{ words.code(column ~ "_written", "text") }} as {{ column }}_text{% endfor %}

from written
