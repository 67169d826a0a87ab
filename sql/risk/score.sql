{% from "macros/columns.sql" import cell %}
-- One row per model and cell. Cell 0 is the log likelihood; then come the sums of the residual times each
-- numeric column, then the sums of the residual by each block's code, which Python turns into its columns.
select model, 0 as cell, sum(loglik) as value
from {{ hazard }}
group by model
{% if products %}
union all
{% set columns = {"model": [], "cell": [], "value": []} %}
{% for m, j in products %}
{% do columns.model.append("layer" if layered else m), columns.cell.append(1 + j), columns.value.append("s" ~ loop.index0) %}
{% endfor %}
select {{ sql.unpivot(columns) }}
from (
    select {{ "layer, " if layered }}{% for m, j in products %}sum(residual_{{ m }} * x{{ j }}) as s{{ loop.index0 }}{{ ", " if not loop.last }}{% endfor %}

    from {{ expected }}
    {{ "group by layer" if layered }}
) as numeric_sums
{% endif %}
{% if starts %}
union all
{% set sums, names, groups = [], [], [] %}
{% for code, start in starts.items() %}
{% set own = cell([(code, 1)] + [("layer", cells)] * layered, start) %}
{% do groups.append(([own], code ~ " <> 0" if code in sparse else "true", [code ~ (", layer" if layered else "")])) %}
{% endfor %}
{% for m in range(width) %}{% do sums.append("sum(residual_" ~ m ~ ") as s" ~ m), names.append("s" ~ m) %}{% endfor %}
select model, cell % {{ cells }} as cell, value
from (
    select cell, {{ sql.unpivot({"model": ["cast(floor(cell / " ~ cells ~ ") as integer)"] if layered else range(width), "value": names}) }}
    from ({{ sql.sums_by_cell(groups, sums, expected) }}) as by_code
) as code_sums
{% endif %}
