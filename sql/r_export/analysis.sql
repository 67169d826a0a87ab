-- One row per analysed row, before any learned preprocessing. A factor is the position of its level, from 1.
select
    exported_id,
    fold
    {% for column, type in columns.items() %}, cast({{ column }} as {{ type }}) as {{ column }} {% endfor +%}
from {{ rows }}
