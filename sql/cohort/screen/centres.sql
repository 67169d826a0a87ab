-- One row per column: its median, and how many of its values are known. Every other value counts as its tail.
-- step: 1 for whole numbers, which keeps a count of 4 beside counts of 1 from being a gap.
select
    position,
    {{ sql.quantile("value", "0.5e0") }} as centre,
    count(*) as known,
    min(case when value = floor(value) then 1 else 0 end) as step,
    0e0 as tail_from
from {{ values }}
where value is not null
group by position
