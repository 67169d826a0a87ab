{% from "macros/columns.sql" import time_key %}
-- One row per slot, or with tied events one for its events and one for its censored: e_j, the sum of r * x_j.
select
    cast({{ time_key() if tied else "slot" }} as {{ key_type }}) as time_key
    {{ ", max(stratum) as stratum" if with_stratum }}
    {% for j, x in columns.items() %}, sum(r * {{ x }}) as e{{ j }}{% endfor +%}
from {{ rows }} as weighted
{{ sql.join_by_code("weighted", tables) }}
group by 1
