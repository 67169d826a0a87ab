-- One row per code as a long table writes it, with what the rows of the cohort's patients hold for it.
with entries as (
    select {{ code }} as written, {{ value }} as value, {{ "persons.person is not null" if has_outsiders else "true" }} as counts
    from {{ rows }}
    {{ "left join " ~ persons ~ " as persons on persons.written = " ~ person if has_outsiders }}
)
select
    written,
    count(case when counts then 1 end) as n_rows,
    count(case when counts then value end) as known,
    count(case when counts and value = 1 then 1 end) as ones,
    count(case when counts and value = 0 then 1 end) as zeros,
    max(case when counts then abs(cast(value as double)) end) as largest
from entries
group by written
