-- One row per row of the caller's frame, in its order: the encoded factors.
select row_id, {{ columns | join(", ") }}
from {{ rows }}
order by row_id
