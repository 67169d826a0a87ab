-- For each sample's factor, from the sample's own folds: the levels that are wrongly kept or not kept, how many are
-- pooled, and whether those have the events for a column of their own. A level is kept if it has `fewest` events.
with by_fold as (
    {% for column in columns %}
    {{ "union all " if not loop.first }}select '{{ column }}' as variable, {{ column }} as level, fold, sum(event) as events from {{ rows }} group by {{ column }}, fold
    {% endfor %}
),
seen as (
    select item, level, sum(events) as events, min(fewest) as fewest
    from by_fold
    join {{ factors }} using (variable)
    join {{ members }} using (item, fold)
    group by item, level
),
judged as (
    select
        item,
        cast(count(case when coalesce(events >= fewest, false) <> (stored.kept is not null) then 1 end) as double) as wrong_levels,
        cast(count(case when events < fewest then 1 end) as double) as pooled,
        cast(coalesce(
            max(events) >= min(fewest) and sum(case when events < fewest then events end) >= min(fewest), false
        ) as double) as has_other
    from seen
    full join (select item, level, 1 as kept from {{ kept }}) as stored using (item, level)
    group by item
)
select item, 0 as j, {{ audit.quantities(["wrong_levels", "pooled", "has_other"]) }} from judged
