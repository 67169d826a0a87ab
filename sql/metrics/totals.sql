-- One row per layer. known: the mass of all known outcomes, which is 1 if follow-up gets to the horizon.
-- counting: the relative variance of the events' weight, were they a Poisson count.
select
    layer,
    sum(weight * stands_for) as patients,
    sum(weight * stands_for * risk) as expected,
    sum(case when status > 0 then weight * mass end) as known
    {% for name, value in values.items() %}, sum(case when status > 0 then weight * mass * {{ value }} end) as {{ name }}{% endfor +%}
    , sum(case when status = 1 then weight * weight end) / power(sum(case when status = 1 then weight end), 2) as counting
    {% for name, share in quantiles.items() %}, max(case when below <= {{ share | double }} + 1e-9 then cloglog end) as {{ name }}{% endfor +%}
from {{ ranked }}
group by layer
