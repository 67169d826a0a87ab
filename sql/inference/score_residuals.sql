-- One row per cluster or patient, or else per event: its weighted score residuals, whose sum over all is the score.
-- A late entry's row of negative weight takes away what would have been expected before it.
select
    {% for j, x in columns.items() %}{{ "sum" if by_unit }}(residual_0 * {{ x }} + r * h{{ j }} - event * weight * m{{ j }}) as x{{ j }}{{ ", " if not loop.last }}{% endfor +%}
from {{ rows }} as intervals
{{ sql.join_by_code("intervals", tables) }}
join {{ means }} as means using (time_key)
{{ "group by unit" if by_unit else "where event = 1" }}
