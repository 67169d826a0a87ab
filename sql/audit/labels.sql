-- One row per label of the user's own fold column. Folds are numbered in their order: numbers by value, then text.
select
    label,
    cast(row_number() over (
        order by try_cast(regexp_extract(label, '^[-+.0-9eE]+$', 0) as double) nulls last, label
    ) as tinyint) as fold
from (select distinct label from {{ patients }}) as labels
