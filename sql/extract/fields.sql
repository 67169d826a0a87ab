{% from "macros/text.sql" import converted %}
-- One row per row of the extract: the columns that the study uses, each read as a number, a code or a date.
select{{ " *," if beside | default(false) }}
    {% for field in fields %}{{ converted(*field, date_format=date_format) }} as f{{ loop.index0 }}{{ ",\n    " if not loop.last }}{% endfor +%}
from {{ rows }}
