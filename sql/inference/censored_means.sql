-- One row per slot with censored patients: y, or if centred y + size * h. See censored_slots.sql.
select {% for j in columns %}y{{ j }}{{ " + size * h" ~ j if centred }} as x{{ j }}{{ ", " if not loop.last }}{% endfor +%}
from {{ slots }} as slots
{{ "join " ~ means ~ " as means using (time_key)" if centred }}
