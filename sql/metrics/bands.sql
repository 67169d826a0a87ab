-- One row per cell of patients who are alike for the decision curve and the risk groups.
-- band: how many of the horizon's thresholds their risk is above. tenth: how many whole tenths of patients lie below.
select
    layer,
    case layer % {{ thresholds | length }}
        {% for rising in thresholds %}
        when {{ loop.index0 }} then case {% for h in rising %}when risk <= {{ h | double }} then {{ loop.index0 }} {% endfor %}else {{ rising | length }} end
        {% endfor %}
    end as band,
    case {% for k in range(1, 10) %}when risk <= tenth_{{ k }} then {{ k - 1 }} {% endfor %}else 9 end as tenth,
    slot,
    status,
    unit,
    sum(weight) as weight,
    sum(weight * weight) as squares,
    max(stands_for) as stands_for,
    sum(weight * stands_for) as patients,
    sum(weight * stands_for * risk) as expected,
    count(case when weight > 0 then 1 end) as n_rows
from {{ ranked }}
join {{ tenths }} using (layer)
group by 1, 2, 3, 4, 5, 6
