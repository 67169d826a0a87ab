-- One row per event, in the form that the cross-products read: u is its weight, and each fold is a part.
select
    {{ carried | commas }}{{ weight }} as u,
    cast(fold - 1 as integer) as part
    {% for j, expression in enumerate(numerics) %}, {{ expression }} as x{{ j }}{% endfor +%}
from {{ rows }}
where event = 1
