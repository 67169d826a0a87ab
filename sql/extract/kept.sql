-- One row per row of a source, with only some of its columns, numbered again.
select {% for place in places %}c{{ place }} as c{{ loop.index0 }}{{ ", " if not loop.last }}{% endfor +%}
from {{ rows }}
