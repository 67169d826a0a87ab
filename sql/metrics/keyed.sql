-- One row per interval, ready to be paired: an event pairs with every row whose time_key is greater than its own.
-- Those are the rows that leave after it, and those censored at its own time. own: its weight as the event of a pair.
select
    {{ kept | commas }}event,
    cast(slot - event as integer) as time_key,
    cast(event * {{ weight }} as double) as own,
    cast({{ weight }} as double) as weight
from {{ rows }}
