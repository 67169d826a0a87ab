{% import "macros/text.sql" as words %}
-- One row per code as a long table writes it, with its name, and what the rows of the cohort's patients hold for it.
with entries as (
    select
        {{ code }} as written,
        {{ value }} as value,
        {{ person ~ " in (select written from " ~ persons ~ " where person is not null)" if has_outsiders else "true" }} as counts
    from {{ rows }}
),
by_code as (
    select
        written,
        count(case when counts then 1 end) as n_rows,
        count(case when counts then value end) as known,
        count(case when counts and value = 1 then 1 end) as ones,
        count(case when counts and value = 0 then 1 end) as zeros,
        max(case when counts then abs(cast(value as double)) end) as largest
    from entries
    group by written
),
spelled as (
    select *, {{ words.code("written", type) }} as spelling from by_code
)
-- 250.0 is not 250, unless all the codes are whole numbers that a program wrote with a fraction or as 1e+05.
select
    *,
    case
        when {{ not keeps_points }} and bool_and({{ words.matches("spelling", "[0-9]+[.]0+|[0-9.]+e[+][0-9]+") }}) over ()
            or spelling like '%e+%'
        then {{ words.id("written", type) }}
        else spelling
    end as name
from spelled
