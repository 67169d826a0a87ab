-- One row per interval, with each linear predictor that could overflow held within finite bounds.
select
    {{ kept | join(", ") }}
    {% for m, eta in sums.items() %}, greatest(least({{ eta }}, {{ limit | double }}), -{{ limit | double }}) as eta_{{ m }}{% endfor +%}
from {{ rows }}
