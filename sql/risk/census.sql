{% from "macros/columns.sql" import in_sample %}
-- One row: the number of a sample's cohort rows in a relation, and a digest of their patients' ids.
select count(*) as n_rows, cast(coalesce(sum(tag), 0) as bigint) as digest
from {{ rows }}
where {{ exits }} and {{ in_sample(folds) }}
