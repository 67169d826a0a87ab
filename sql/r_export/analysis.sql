-- One row per analysed row, before any learned preprocessing. A factor is the position of its level, from 1.
-- A cluster is the digest of its name.
select
    exported_id,
    fold
    {{ ", %s as cluster" % sql.digest("cast(cluster as string)") if clustered }}
    {% for column, type in columns.items() %}, cast({{ column }} as {{ type }}) as {{ column }} {% endfor +%}
from {{ rows }}
