{% import "macros/text.sql" as words %}
-- One row per row, with the name of the code that is `written` there. A code is text: 250.0 is not 250, unless all
-- the codes are whole numbers that a program wrote with a fraction. R's 1e+05 is always such a number.
with spelled as (
    select *, {{ words.code("written", type) }} as spelling from {{ rows }}
),
judged as (
    select *, bool_and({{ words.matches("spelling", "[0-9]+[.]0+|[0-9.]+e[+][0-9]+") }}) over () as all_whole
    from spelled
)
select
    *,
    case
        when spelling like '%e+%' then {{ words.id("written", type) }}
        when all_whole and {{ not keeps_points }} then {{ words.without_zero_fraction("spelling") }}
        else spelling
    end as name
from judged
