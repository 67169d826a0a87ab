-- One row per entry or exit, with the decile (0 to 9) of its eta: how many whole tenths of its fold's rows lie below it.
-- Equal etas share a decile, so some may be empty. Only the buckets in which a tenth ends are ranked.
with exits as (
    select fold, eta, floor(256 * eta) as bucket from {{ rows }} where weight > 0
),
buckets as (
    select fold, bucket, (sum(count(*)) over earlier) - count(*) as below, count(*) as n_rows, sum(count(*)) over (partition by fold) as whole
    from exits
    group by fold, bucket
    window earlier as (partition by fold order by bucket rows between unbounded preceding and current row)
),
ranked as (
    select fold, eta, whole, below + (sum(count(*)) over earlier) - count(*) as n_below
    from exits
    join (select * from buckets where floor(10e0 * below / whole) < floor(10e0 * (below + n_rows) / whole)) as split using (fold, bucket)
    group by fold, bucket, eta, below, whole
    window earlier as (partition by fold, bucket order by eta rows between unbounded preceding and current row)
),
cuts as (
    select fold{% for k in range(1, 10) %}, max(case when 10 * n_below < {{ k }} * whole then eta end) as tenth_{{ k }}{% endfor +%}
    from ranked
    group by fold
)
select *, case {% for k in range(1, 10) %}when eta <= tenth_{{ k }} then {{ k - 1 }} {% endfor %}else 9 end as decile
from {{ rows }}
join cuts using (fold)
