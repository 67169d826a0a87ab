-- One row per interval that reaches a period. A later event counts as censored, so it stays in the risk sets.
select {{ kept | commas }}cast(case when stop <= {{ end | double }} then event else 0 end as tinyint) as event
from {{ rows }}
where stop > {{ start | double }}
