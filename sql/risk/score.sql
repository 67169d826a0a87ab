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
{% set sums = [] %}
select model, cell, value
from (
    select cell, {% for m in range(count) %}{% do sums.append("s" ~ m) %}{% endfor %}{{ sql.unpivot({"model": range(count), "value": sums}) }}
    from (
        select
            coalesce({% for code, start in starts.items() %}{{ start }} + cast({{ code }} as integer), {% endfor %}null) as cell
            {% for m in range(count) %}, sum(residual_{{ m }}) as s{{ m }}{% endfor %}

        from {{ expected }}
        group by grouping sets ({% for code in starts %}({{ code }}){{ ", " if not loop.last }}{% endfor %})
    ) as by_code
) as code_sums
{% endif %}
