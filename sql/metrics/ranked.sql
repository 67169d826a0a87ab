-- The layers' rows, with their place in the order of risk. below: the share of patients with a lower risk.
-- ordered: for a case, the mass of the controls below it; for a control, that of the cases above it. Ties count half.
-- Each window sees one bucket and adds the earlier buckets' totals, as in macros/running.sql.
with buckets as (
    select
        layer,
        bucket,
        {% for name in sums %}sum(sum({{ name }})) over earlier - sum({{ name }}) as earlier_{{ name }}, {% endfor +%}
        sum(sum(cases)) over (partition by layer) as all_cases,
        sum(sum(patients)) over (partition by layer) as all_patients
    from {{ by_risk }}
    group by layer, bucket
    window earlier as (partition by layer order by bucket rows between unbounded preceding and current row)
),
places as (
    select
        layer,
        risk,
        earlier_controls + sum(controls) over so_far - controls / 2 as controls_below,
        all_cases - earlier_cases - sum(cases) over so_far + cases / 2 as cases_above,
        (earlier_patients + sum(patients) over so_far - patients) / greatest(all_patients, 1e-300) as below
    from {{ by_risk }}
    join buckets using (layer, bucket)
    window so_far as (partition by layer, bucket order by risk rows between unbounded preceding and current row)
)
select
    layer, unit, slot, status, weight, mass, stands_for, risk, below,
    case when status = 1 then controls_below else cases_above end as ordered,
    ln(-ln(1 - least(greatest(risk, 1e-12), 1 - 1e-12))) as cloglog
from {{ rows }}
join places using (layer, risk)
