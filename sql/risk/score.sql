-- One row per model and cell. Cell 0 is the log likelihood; then come the sums of the residual times each
-- numeric column, then the sums of the residual by each block's code, which Python turns into its columns.
select model, 0 as cell, sum(loglik) as value
from {{ hazard }}
group by model
{% if products %}
union all
{% set columns = {"model": [], "cell": [], "value": []} %}
{% for m, j in products %}
{% do columns.model.append(m), columns.cell.append(1 + j), columns.value.append("s" ~ loop.index0) %}
{% endfor %}
select {{ sql.unpivot(columns) }}
from (
    select {% for m, j in products %}sum(residual_{{ m }} * x{{ j }}) as s{{ loop.index0 }}{{ ", " if not loop.last }}{% endfor %}

    from {{ expected }}
) as numeric_sums
{% endif %}
{% if starts %}
union all
{% set sums, names, groups = [], [], [] %}
{% for code, start in starts.items() %}{% do groups.append(([start ~ " + cast(" ~ code ~ " as integer)"], "true", [code])) %}{% endfor %}
{% for m in range(count) %}{% do sums.append("sum(residual_" ~ m ~ ") as s" ~ m), names.append("s" ~ m) %}{% endfor %}
select model, cell, value
from (
    select cell, {{ sql.unpivot({"model": range(count), "value": names}) }}
    from ({{ sql.sums_by_cell(groups, sums, expected) }}) as by_code
) as code_sums
{% endif %}
