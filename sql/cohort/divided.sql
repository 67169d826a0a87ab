-- One row: how many units, which are patients or clusters, have rows in more than one group.
select count(*) as units
from (
    select {{ unit }}
    from {{ rows }}
    group by {{ unit }}
    having min({{ group }}) <> max({{ group }})
) as divided
