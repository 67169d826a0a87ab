-- One row per interval, in the form that the cross-products read, for one power of g.
select *, u_{{ power }} as u
from {{ timed }}
