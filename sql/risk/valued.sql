-- One row per interval, with the values that its linear predictors read, each computed once.
select
    {{ kept | join(", ") }}
    {% for name, expression in columns.items() %}, {{ expression }} as {{ name }}{% endfor +%}
from {{ rows }}
