-- The rows of timed_sums.sql, scaled so that their cross-product is weighted by a power of g.
select {% for j in columns %}root * z{{ j }} as x{{ j }}{{ ", " if not loop.last }}{% endfor +%}
from (select *, sqrt(power(g, {{ power }})) as root from {{ sums }}) as weighted
