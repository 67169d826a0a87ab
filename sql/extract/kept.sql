-- One row per row of a source, with only some of its columns, numbered again, and with durations in days.
select
    {% for column, per_day in columns %}
    {{ column }}{{ " / " ~ per_day | double if per_day }} as c{{ loop.index0 }}{{ "," if not loop.last }}
    {% endfor %}
from {{ rows }}
