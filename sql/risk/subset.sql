{% from "macros/columns.sql" import in_sample %}
-- The rows of some folds. The others are absent from all that reads this.
select {{ columns | join(", ") }}
from {{ rows }}
where {{ in_sample(folds, every) }}
