-- One row per level of a factor that enough patients have for a message to name it.
select {{ column }} as level
from {{ rows }}
group by {{ column }}
having count(distinct {{ patient }}) >= {{ fewest }}
