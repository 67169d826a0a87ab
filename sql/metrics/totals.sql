-- One row per layer. known: the mass of all known outcomes, which is 1 if follow-up gets to the horizon.
-- counting: the relative variance of the events' weight, were they a Poisson count.
-- tenth_k: the risk that a patient must exceed for k whole tenths of the patients to have a lower one.
with sums as (
    select
        layer,
        sum(weight * stands_for) as patients,
        sum(weight * stands_for * risk) as expected,
        sum(case when status > 0 then weight * mass end) as known
        {% for name, value in values.items() %}, sum(case when status > 0 then weight * mass * {{ value }} end) as {{ name }}{% endfor +%}
        , sum(case when status = 1 then weight * weight end) / power(sum(case when status = 1 then weight end), 2) as counting
    from {{ ranked }}
    group by layer
),
centiles as (
    select
        layer
        {% for name, share in quantiles.items() %}, max(case when centile <= {{ share | double }} + 1e-9 then cloglog end) as {{ name }}{% endfor +%}
        {% for k in range(1, 10) %}, max(case when 10 * centile + 1e-9 < {{ k }} then risk end) as tenth_{{ k }}{% endfor +%}
    from {{ ranked }}
    where centile is not null
    group by layer
)
select * from sums join centiles using (layer)
