-- One row per model: its log partial likelihood, from the denominators or from the hazard.
with sums as (
    select {{ keys | commas }}{% for m in suffixes %}sum(loglik{{ m }}) as total{{ m }}{{ ", " if not loop.last }}{% endfor +%}
    from {{ rows }}
    group by all
)
select {{ sql.unpivot({"model": numbers, "loglik": "total" | numbered(suffixes)}) }}
from sums
