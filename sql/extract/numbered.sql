-- One row per row of a source, with its columns named by position.
select *
from {{ source }} as source(c{{ range(width) | join(", c") }})
