{% from "macros/text.sql" import date %}
-- One row per column of dates: how many values each order of day and month fails to read, and how many
-- the two orders read differently.
select
    place,
    cast(sum(case when day_first is null then n else 0 end) as bigint) as day_first,
    cast(sum(case when month_first is null then n else 0 end) as bigint) as month_first,
    cast(sum(case when day_first <> month_first then n else 0 end) as bigint) as ambiguous
from (
    select place, n, {{ date("value", true, format) }} as day_first, {{ date("value", false, format) }} as month_first
    from {{ values }}
) as dated
group by place
