-- One row per slot with censored patients, who share h. The squares of their score residuals sum to
--     the sum of u x x'  -  y y'  +  (y + size * h) (y + size * h)'
select
    time_key,
    sqrt(sum(r * r)) as size
    {% for j, x in columns.items() %}, sum(residual_0 * r * {{ x }}) / sqrt(sum(r * r)) as y{{ j }}{% endfor +%}
from {{ censored }} as censored
{{ sql.join_by_code("censored", tables) }}
group by 1
