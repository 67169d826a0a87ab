-- One row per test: the largest gap between a number that the run stored and the same number derived here.
-- A scale of 0 says that the run left the number undefined. A number that is missing, or not finite, is infinitely far.
with gaps as (
    select
        test,
        case
            when scale = 0 then case when value is null then 0e0 end
            else abs(coalesce(value, absent) - stored) / scale
        end as gap
    from (select *, case when quantity in ('deaths', 'at_risk') then 0e0 end as absent from {{ claims }}) as claims
    left join {{ derived }} using (item, j, quantity)
)
select test, max(case when gap is null or isnan(gap) then cast('Infinity' as double) else gap end) as figure
from gaps
group by test
