{% set lists = [] %}
{% for j in range(width) %}{% do lists.append("x" ~ j) %}{% endfor %}
-- One row per pair of columns: the sum of their product, or 0 below the diagonal.
-- With each column as one list, the statement stays short, which is what counts when there are few event times.
-- Lists from one aggregate share their order.
with lists as (
    select {{ sql.unpivot({"j": range(width), "x": lists}) }}
    from (select {% for x in lists %}{{ sql.collect(x) }} as {{ x }}{{ ", " if not loop.last }}{% endfor %} from {{ rows }}) as collected
)
select
    one.j * {{ width }} + other.j as cell,
    case when one.j <= other.j then {{ sql.list_product("one.x", "other.x") }} else 0e0 end as value
from lists as one
cross join lists as other
