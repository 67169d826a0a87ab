-- One row per variable in question: whether it is a flag, which is to say 0 or 1 in all the extract's rows.
with counted as (
    select
        count(*) as n_rows
        {% for column in columns %}
        , count(case when {{ column }} <> 0 and {{ column }} <> 1 then 1 end) = 0 as flag{{ loop.index0 }}
        {% endfor %}
    from {{ extract }}
)
select {{ sql.unpivot({"variable": columns | map("text") | list, "is_flag": numbered("flag", columns)}) }}
from counted
