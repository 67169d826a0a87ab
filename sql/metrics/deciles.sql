-- One row per interval, with the decile (0 to 9) of its eta. Equal etas share a decile, so some may be empty.
select
    scored.*,
    {% for tenth in range(1, 10) %}
    {{ "+" if not loop.first }} case when eta_0 > cut_{{ tenth }} then 1 else 0 end
    {% endfor %}
    as decile
from {{ scored }} as scored
cross join (
    select
        {% for tenth in range(1, 10) %}
        percentile_disc(0.{{ tenth }}) within group (order by eta_0) as cut_{{ tenth }}{{ "," if not loop.last }}
        {% endfor %}
    from {{ scored }}
    where weight > 0
) as cuts
