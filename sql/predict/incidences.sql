-- One row per profile: its cumulative incidence by each horizon, in rising order.
select
    curve,
    ratio_0,
    ratio_1
    {% for slot in slots %}, sum(case when slot <= {{ slot }} then chance end) as by_{{ slot }}{% endfor %}

from {{ contributions }}
group by curve, ratio_0, ratio_1
