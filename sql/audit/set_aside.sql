-- For each sample's column in question, from the sample's own folds, as 0 or 1:
-- rare: it is a flag with fewer than `fewest` events on one side, or an encoding that moves fewer than five events.
-- estimable: it is neither rare nor constant nor, if it may be set aside for that, with all its events at one end.
-- unlike: it is no copy of the column that it is said to copy.
with flagged as (
    select item, j, bool_and(is_flag) as is_flag
    from {{ variables }}
    join {{ flags }} using (variable)
    group by item, j
),
measured as (
    select
        item,
        j,
        min(low) as low,
        max(high) as high,
        min(case when event = 1 then low end) as event_low,
        max(case when event = 1 then high end) as event_high,
        least(sum(event * ones), sum(event * (n_rows - ones))) as smaller_side,
        sum(event * moved) as moved,
        least(max(apart), max(opposed)) as distance
    from {{ ranges }}
    join {{ members }} using (fold)
    group by item, j
),
judged as (
    select
        *,
        case when encoded = 1 then moved < 5 else coalesce(is_flag, true) and smaller_side < fewest end as is_rare,
        coalesce(high = low, true) as is_constant,
        implied = 1 and (event_high = low or event_low = high) as is_one_sided
    from {{ questions }}
    join measured using (item, j)
    left join flagged using (item, j)
),
answers as (
    select
        item,
        j,
        cast(is_rare as double) as rare,
        cast(not (is_constant or is_rare or is_one_sided) as double) as estimable,
        cast(not is_constant as double) as varies,
        cast(distance > slack as double) as unlike,
        cast(not is_flag as double) as not_flag
    from judged
)
select item, j, {{ audit.quantities(["rare", "estimable", "varies", "unlike", "not_flag"]) }} from answers
