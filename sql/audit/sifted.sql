-- One row per sample and code that is not under min_prevalence there, from the sample's own folds: its patients, its
-- weighted mean and standard deviation, and its fate.
-- fate: -1 it remains, -2 constant, -3 too rare, -4 it has missing values and so must be a column; or else the code that
-- it copies, which is one that is a column, or else the first.
with samples as (
    select item, sum(patients) as everyone, sum(n_rows) as n_rows, sum(events) as all_events, sum(weight) as weight
    from (
        select fold, count(*) as patients, sum(n_rows) as n_rows, sum(events) as events, sum(weight) as weight
        from {{ holders }}
        group by fold
    ) as folds
    join {{ members }} using (fold)
    group by item
),
summed as (
    select
        item, code,
        sum(patients) as patients, sum(events) as events, bit_xor(print) as print,
        sum(total) as total, sum(squares) as squares, min(low) as low, max(high) as high
    from {{ sums }}
    join {{ members }} using (fold)
    group by item, code
),
common as (
    select *
    from summed
    -- A code that nobody in the sample has is still common enough for a min_prevalence of 0.
    full join (select item, code from {{ listed }} cross join samples) as named using (item, code)
    join samples using (item)
    left join {{ listed }} using (code)
    where cast(coalesce(patients, 0) as double) / cast(everyone as double) >= {{ min_prevalence | double }}
),
judged as (
    select
        *,
        case
            when incomplete = 1 then -4
            when patients is null or patients = everyone and low = high then -2
            when measured = 0 and least(events, all_events - events) < {{ min_events }} then -3
        end as fault
    from common
),
matched as (
    select *, first_value(code) over (partition by item, fault, patients, print order by is_column desc, code) as original
    from judged
)
select
    item,
    code,
    coalesce(is_column, 0) as is_column,
    patients,
    coalesce(fault, nullif(original, code), -1) as fate,
    total / weight as mean,
    sqrt(greatest(squares / weight - power(total / weight, 2), 0e0) * n_rows / greatest(n_rows - 1, 1)) as sd
from matched
