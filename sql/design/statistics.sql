{% from "macros/columns.sql" import in_sample %}
-- One row: each sample's own mean or quantiles of some variables, over their known values.
select
    {% for column, share, folds in wanted %}
    {% set value = "case when " ~ in_sample(folds) ~ " then cast(" ~ column ~ " as double) end" %}
    {{ "avg(" ~ value ~ ")" if share is none else sql.quantile(value, share | double) }} as s{{ loop.index0 }}{{ "," if not loop.last }}
    {% endfor %}
from {{ rows }}
