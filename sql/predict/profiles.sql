-- One row per stratum and pair of hazard ratios that some patient has.
-- path: the pieces that serve it, which are finer for a greater total hazard.
select distinct
    curve,
    ratio_0,
    ratio_1,
    curve * {{ tiers | length + 1 }}
        {% for most in tiers %} + case when {{ total }} > {{ most | double }} then 1 else 0 end{% endfor %} as path
from {{ rows }}
where ratio_0 is not null and ratio_1 is not null
