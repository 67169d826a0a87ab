-- One row per cluster. digest: the MD5 of the seed and its name. event: whether any member has one.
select
    cluster,
    {{ sql.digest("concat(" ~ salt | text ~ ", cast(cluster as string))") }} as digest,
    max(event) as event
from {{ patients }}
group by cluster
