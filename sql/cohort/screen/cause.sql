-- One row per row, with any of some causes as its event.
select * {{ "except" if dialect == "spark" else "exclude" }} (event), cast({{ causes | join(" + ") }} > 0 as tinyint) as event
from {{ rows }}
