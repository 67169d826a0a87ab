-- One row per row of the cohort, in its order, with a column for each covariate of a long table.
-- A missing value travels as NaN: that of a row without one, and of a pair without a row where that does not mean 0.
with names as (
    select
        unnest([{{ names | map("text") | join(", ") }}]) as name,
        cast(unnest(range({{ names | length }})) as smallint) as j
),
by_person as (
    select
        cast({{ person }} as string) as person,
        list(j) as present,
        list(coalesce(cast({{ value }} as double), 'nan'::double)) as amounts
    from {{ rows }}
    join names on cast({{ covariate }} as string) = name
    group by {{ person }}
)
select
    cohort.* exclude (place, patient)
    {% for absent in when_absent %}
    , coalesce(amounts[list_position(present, {{ loop.index0 }})], {{ absent | double }}) as c{{ first + loop.index0 }}
    {% endfor %}
from {{ cohort }} as cohort
left join by_person on cohort.patient = by_person.person
order by cohort.place
