-- One row per pair of columns: the sum of their product, or 0 below the diagonal.
-- With each column as one list, the statement stays short, which is what counts when there are few event times.
select
    one.j * {{ width }} + other.j as cell,
    case when one.j <= other.j then {{ sql.list_product("one.x", "other.x") }} else 0e0 end as value
from {{ lists }} as one
cross join {{ lists }} as other
