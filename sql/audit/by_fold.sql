-- One row per cohort row. Stored fold by fold, a fold is left out or picked out without touching the other rows.
select * from {{ rows }} {{ sql.clustered_by("fold") }}
