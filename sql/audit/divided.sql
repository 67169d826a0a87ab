-- How many patients, or clusters, lie in more than one fold, label or cluster.
select {{ item }} as item, 0 as j, 'divided' as quantity, cast(count(*) as double) as value
from (
    select {{ unit }} from {{ cohort }} group by {{ unit }} having min({{ group }}) <> max({{ group }})
) as divided
