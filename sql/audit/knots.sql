-- For each sample's spline: its j-th knot, and how many it has. The knots are quantiles, held within any winsorising
-- limits. Those that coincide count once, and fewer than three leave a straight line.
with quantiles as (
    select spline, place, least(greatest(value, low), high) as knot
    from {{ wanted }}
    join {{ statistics }} using (item, j)
),
kept as (
    select spline, cast(row_number() over (partition by spline order by place) - 1 as integer) as j, knot
    from (select *, lag(knot) over (partition by spline order by place) as previous from quantiles) as paired
    where previous is null or knot - previous > 1e-12 * abs(knot)
)
select spline as item, j, 'knot' as quantity, knot as value from kept
union all
select spline, 0, 'knots', cast(case when count(*) < 3 then 0 else count(*) end as double) from kept group by spline
