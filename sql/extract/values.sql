{% from "macros/text.sql" import cleaned %}
-- One row per column and distinct value, with its count. Missing values are left out.
with written as (
    select {% for column in columns %}cast({{ column }} as string) as {{ column }}{{ ", " if not loop.last }}{% endfor +%}
    from {{ rows }}
    {{ "limit " ~ limit if limit }}
),
cells as (
    select {{ sql.unpivot({"place": range(columns | length) | map("string") | list, "written": columns}) }}
    from written
),
counted as (
    select place, written, count(*) as n
    from cells
    group by place, written
)
select place, {{ cleaned("written") }} as value, sum(n) as n
from counted
where {{ cleaned("written") }} is not null
group by 1, 2
