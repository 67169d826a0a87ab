-- One row per row, with u times each numeric column, which every block then sums.
select {{ kept | commas }}u{% for j in numerics %}, u * x{{ j }} as ux{{ j }}{% endfor +%}
from {{ rows }}
