-- One row per fold, with the weighted sums of the products of some pairs of the columns x0, x1, ...
with valued as (
    select
        fold,
        cast({{ weight }} as double) as weight
        {% for column in columns %}, cast({{ column }} as double) as x{{ loop.index0 }} {% endfor +%}
    from {{ rows }}
    where {{ weight }} > 0
)
select
    fold,
    sum(weight) as weight
    {% for i, j in pairs %}, sum(weight * x{{ i }} * x{{ j }}) as pair{{ loop.index0 }} {% endfor +%}
from valued
group by fold
