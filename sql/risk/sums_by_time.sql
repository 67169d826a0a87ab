-- One row per slot, and a second for its events if they are tied: e_j, the sum of r * x_j.
-- The first guess at the information sums its events by stratum in the same way.
select
    cast({{ key }} as {{ key_type }}) as time_key
    {{ ", max(stratum) as stratum" if with_stratum }}
    {% for j, x in columns.items() %}, sum({{ weight }} * {{ x }}) as e{{ j }}{% endfor +%}
from {{ rows }} as weighted
{{ sql.join_by_code("weighted", tables) }}
group by 1
