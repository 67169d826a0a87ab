-- One row per slot, and a second for its events if they are tied: e_j, the sum of r * x_j.
select
    cast({{ key }} as {{ key_type }}) as time_key
    {{ ", max(stratum) as stratum" if with_stratum }}
    {% for j, x in columns.items() %}, sum(r * {{ x }}) as e{{ j }}{% endfor +%}
from {{ rows }} as weighted
{{ sql.join_by_code("weighted", tables) }}
group by 1
