-- One row per cohort row, and a second one for each late entry.
-- A patient who enters at s is at risk until their exit, less the time until s. The second row says so: it
-- exits at s, has no event and has the opposite weight. Every risk-set sum is linear in the weights, so
-- nothing else needs to know about start/stop rows.
select {{ carried | commas }}stop, event{{ ", " ~ weight ~ " as weight" if weight }}
from {{ rows }}
{% if late_entry %}
union all
select {{ carried | commas }}entry as stop, cast(0 as tinyint) as event, -{{ weight }} as weight
from {{ rows }}
{% endif %}
