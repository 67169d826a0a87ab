-- One row per patient and fold in which the cohort's rows place them.
-- is_split: the patient also has rows in another fold.
select
    fold,
    max(event) as event,
    count(*) as n_rows,
    max(tag) as tag,
    count(*) over (partition by {{ key }}) > 1 as is_split
from {{ rows }}
group by {{ key }}, fold
