-- One row per cohort row, and for a late entry a second one of opposite weight, as in risk/intervals.sql.
-- outcome: 0 if censored, 1 for the event and 2 for a competing one.
select
    {{ carried | commas }}stop,
    cast(event{{ " + 2 * competing" if competing }} as tinyint) as outcome,
    {{ weight }} as weight
from {{ rows }}
{% if late_entry %}
union all
select {{ carried | commas }}entry as stop, cast(0 as tinyint) as outcome, -{{ weight }} as weight
from {{ rows }}
{% endif %}
