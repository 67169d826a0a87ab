-- One row per level that enough patients have for a message to name it.
select {{ column }} as level
from {{ rows }}
where {{ column }} is not null
group by {{ column }}
having count(distinct {{ patient }}) >= {{ fewest }}
