-- One row per patient, but none unless some twins lie in different folds.
-- twin_share: for such a patient, 1 over the size of their set of twins, so that each set counts once.
-- period: a run of 16 event times.
with sets as (
    select course, 1e0 / count(*) as twin_share
    from {{ profiles }}
    group by course
    having min(fold) <> max(fold)
)
select a, b, entry, stop, event, floor(slot / 16e0) as period, coalesce(twin_share, 0e0) as twin_share
from (select * from {{ profiles }} where exists (select 1 from sets)) as patients
left join sets using (course)
