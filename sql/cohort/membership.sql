-- One row per patient and fold in which the cohort's rows place them.
select
    fold,
    max(event) as event,
    count(*) as n_rows,
    max(tag) as tag
from {{ rows }}
group by {{ key }}, fold
