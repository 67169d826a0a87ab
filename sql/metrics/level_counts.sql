-- One row per factor and level that enough patients have for it to be named, and for its missing values.
select place, level, count(*) as n_rows
from (select *, {{ sql.unpivot({"place": range(columns | length) | list, "level": columns}) }} from {{ rows }}) as long
group by place, level
having count({{ "distinct patient" if changing else "*" }}) >= {{ fewest }} or level = {{ missing_level | text }}
