-- The same rows, with other columns.
select {{ kept | commas }}{% for name, value in columns.items() %}{{ value }} as {{ name }}{{ ", " if not loop.last }}{% endfor +%}
from {{ rows }}
