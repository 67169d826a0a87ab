-- The values that replace missing ones, the winsorising limits and the knots: each a mean or a quantile of one
-- variable's known values, with one fold left out. Fold 0 stands for none.
with learned as (
    select
        count(*) as n_rows
        {% for column, share, held_out in wanted %}
        {% set value = "case when fold <> %d then cast(%s as double) end" % (held_out, column) %}
        , coalesce({{ "avg(" ~ value ~ ")" if share is none else sql.quantile(value, share | double) }}, 0e0) as s{{ loop.index0 }}
        {% endfor %}
    from {{ rows }}
)
select {{ item }} as item, j, 'statistic' as quantity, value
from (
    select {{ sql.unpivot({"j": range(wanted | length) | list, "value": numbered("s", wanted)}) }}
    from learned
) as listed
