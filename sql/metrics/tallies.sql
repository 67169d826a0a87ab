-- One row per layer and subset: its rows by outcome, its patients, its predicted risk and the means of its curve.
select *
from (
    select
        layer,
        subset,
        sum(n_rows) as n_rows,
        sum(case when status = 1 then n_rows else 0 end) as n_events,
        sum(case when status = 2 then n_rows else 0 end) as n_competing,
        sum(case when status = 3 then n_rows else 0 end) as n_reached,
        sum(patients) as patients,
        sum(expected) as expected
    from {{ subsets }}
    group by layer, subset
) as counted
join (
    select layer, subset, sum(mass * ended) as known{% for name in values %}, sum(mass * {{ name }}) as {{ name }}{% endfor +%}
    from {{ curve }}
    group by layer, subset
) as followed using (layer, subset)
right join {{ wanted }} using (layer, subset)
