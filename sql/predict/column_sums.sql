{% from "macros/scoring.sql" import is_finite %}
-- One row per row of the extract, whose codes are columns. In their place: each cause's sum of coefficient times value,
-- and the position of the first code that is missing, is infinite, or is a flag and neither 0 nor 1.
with listed as (
    select *{{ sql.as_list(filled, "xs") }} from {{ rows }}
)
select
    {% for column in kept %}{{ column }} as c{{ loop.index0 }}, {% endfor +%}
    {% for own in slopes %}{{ sql.inner_product(filled, "xs", own) }} as c{{ kept | length + loop.index0 }}, {% endfor +%}
    case
        {% for column, is_flag in is_flag.items() %}
        when not coalesce({{ column ~ " in (0, 1)" if is_flag else is_finite(column, largest) }}, false) then {{ loop.index0 }}
        {% endfor %}
    end as faulty
from listed
