-- One row per patient and code of `long_table`, less the excluded codes and the zeros that no row would mean too.
-- A code that the run does not list gets a number beyond the others'. A missing value is NaN.
with persons as (
    select written, person
    from (select distinct patient as written from long_table)
    join audit_people on audit_people.patient = {{ audit.as_text("written") }}
),
names as (
    select written, {{ audit.as_text("written") }} as name from (select distinct code as written from long_table)
),
codes as (
    select
        written,
        coalesce(code, cast({{ count }} + dense_rank() over (order by name) as integer)) as code,
        coalesce(keeps_zeros, 0) as keeps_zeros
    from names
    left join {{ listed }} using (name)
    where {{ "coalesce(code, 0)" if count else "code" }} >= 0
)
select distinct person, codes.code, coalesce({{ audit.as_number("value") }}, 'NaN') as value
from long_table
join persons on persons.written = long_table.patient
join codes on codes.written = long_table.code
where {{ audit.as_number("value") }} is distinct from 0 or keeps_zeros = 1
