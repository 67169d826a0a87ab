{% from "macros/outline.sql" import outline %}
{% from "macros/text.sql" import matches %}
-- One row: the rows of a long table that match no patient, but would if their id were written another way; and the
-- ids of either table whose last digits are lost, as in 1.23457E+11 or in a double of more than 15 digits.
with outsiders as (
    select id, n_rows from {{ persons }} where id is not null and person is null
),
ids as (
    select id, {{ person_is_double }} as is_double from outsiders
    union all
    select patient, {{ patient_is_double }} from {{ patients }}
)
select
    (
        select cast(coalesce(sum(n_rows), 0) as bigint)
        from outsiders
        where {{ outline("id") }} in (select {{ outline("patient") }} from {{ patients }})
    ) as misspelt,
    (
        select count(distinct id)
        from ids
        where {{ matches("id", "[0-9]([.,][0-9]+)?[eE][+][0-9]+") }} or (is_double and length(id) > 15)
    ) as rounded
