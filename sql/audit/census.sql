-- Who is in each sample: its patients, those of them with an event, its rows, the sum of its rows' tags, and its weight.
-- And of the whole cohort: the rows read, and the gap between the folds with the most and the fewest events.
with patients as (
    select fold, count(*) as patients, sum(event) as events from {{ folds }} group by fold
),
analysed as (
    select fold, count(*) as n_rows, sum(cast(tag as bigint)) as tags, sum(weight) as weight
    from {{ cohort }}
    group by fold
),
samples as (
    select
        item,
        cast(sum(patients) as double) as patients,
        cast(sum(events) as double) as events,
        cast(sum(n_rows) as double) as n_rows,
        -- In two halves, since a double holds too few digits.
        cast(sum(tags) % 2147483648 as double) as tags_low,
        round(cast(sum(tags) - sum(tags) % 2147483648 as double) / 2147483648) as tags_high,
        sum(weight) as weight
    from {{ members }}
    join patients using (fold)
    join analysed using (fold)
    group by item
)
select item, 0 as j, {{ audit.quantities(["patients", "events", "n_rows", "tags_low", "tags_high", "weight"]) }} from samples
union all
select {{ item }}, 0, 'extract_rows', cast(count(*) as double) from {{ extract }}
union all
select {{ item }}, 0, 'folds', cast(count(*) as double) from patients
union all
select {{ item }}, 0, 'imbalance', cast(max(events) - min(events) as double) from patients
