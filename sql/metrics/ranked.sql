{% set part = ["layer", "bucket"] if dialect == "spark" else [] %}
-- The layers' rows, with their place in the order of risk. below: the share of patients with a lower risk.
-- ordered: for a case, the mass of the controls below it; for a control, that of the cases above it. Ties count half.
-- On Spark a window sees one bucket, and DuckDB streams through all. An offset makes either a sum within the layer.
with buckets as (
    select
        layer,
        bucket,
        {% for name in sums %}(sum(sum({{ name }})) over in_layer) - (sum(sum({{ name }})) over in_window) as offset_{{ name }}, {% endfor +%}
        sum(sum(cases)) over (partition by layer) as all_cases,
        sum(sum(patients)) over (partition by layer) as all_patients
    from {{ by_risk }}
    group by layer, bucket
    window
        in_layer as (partition by layer order by bucket rows between unbounded preceding and current row),
        in_window as ({{ "partition by " ~ part | join(", ") if part }} order by layer, bucket rows between unbounded preceding and current row)
),
summed as (
    select *{% for name in sums %}, sum({{ name }}) over so_far as running_{{ name }}{% endfor +%}
    {{ sql.from_in_order(by_risk, "layer, risk", "so_far", part) }}
),
places as (
    select
        layer,
        risk,
        offset_controls + running_controls - controls / 2 as controls_below,
        all_cases - offset_cases - running_cases + cases / 2 as cases_above,
        greatest(offset_patients + running_patients - patients, 0e0) / greatest(all_patients, 1e-300) as below
    from summed
    join buckets using (layer, bucket)
)
select
    layer, unit, slot, status, weight, mass, stands_for, risk, below,
    case when status = 1 then controls_below else cases_above end as ordered,
    ln(-ln(1 - least(greatest(risk, 1e-12), 1 - 1e-12))) as cloglog
from {{ rows }}
join places using (layer, risk)
