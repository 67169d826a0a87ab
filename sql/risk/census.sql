-- One row: the number of cohort rows in a relation, and a digest of their patients' ids.
select count(*) as n_rows, cast(coalesce(sum(tag), 0) as bigint) as digest
from {{ rows }}
where {{ condition }}
