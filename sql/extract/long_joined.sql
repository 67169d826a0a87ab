-- One row per row of the cohort, in its order, with a column for each covariate of a long table.
-- An absent covariate is 0. A NULL travels as NaN, which is read as missing.
select
    cohort.* exclude (place, patient)
    {% for name in names %}
    , coalesce(wide.w{{ loop.index0 }}, 0e0) as c{{ first + loop.index0 }}
    {% endfor %}
from {{ cohort }} as cohort
left join (
    select cast({{ person }} as string) as person, cast({{ covariate }} as string) as covariate,
        coalesce(cast({{ value }} as double), 'nan'::double) as value
    from {{ rows }}
) pivot (
    first(value) for covariate in ({% for name in names %}{{ name | text }} as w{{ loop.index0 }}{{ ", " if not loop.last }}{% endfor %})
    group by person
) as wide on cohort.patient = wide.person
order by cohort.place
