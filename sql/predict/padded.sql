-- One row per row of the extract, with a column for each of the model's covariates that no row of the long table has.
-- Everyone has the value of a pair without a row: 0, or NaN, which is read as missing.
select
    *
    {% for absent in when_absent %}, {{ absent | double }} as c{{ first + loop.index0 }}{% endfor %}

from {{ rows }}
