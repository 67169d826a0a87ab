-- One row per analysed row, with the competing events as its event, and the event as what competes.
select * {{ "except" if dialect == "spark" else "exclude" }} (event, competing), competing as event, event as competing
from {{ rows }}
