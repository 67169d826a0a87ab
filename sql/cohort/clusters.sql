-- One row per cluster. digest: the MD5 of the seed and the cluster's name. event: whether any member has one.
select
    cluster,
    {{ sql.digest("concat(" ~ salt | text ~ ", cast(cluster as string))") }} as digest,
    max(event) as event
from {{ rows }}
group by cluster
