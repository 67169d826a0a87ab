{% set part = ["layer", "bucket"] if dialect == "spark" else [] %}
-- The layers' rows, with their place in the order of risk.
-- ordered: for a case, the mass of the controls below it; for a control, that of the cases above it. Ties count half.
-- centile: the share of the patients who come before it, given only where a whole per cent falls within the row.
-- On Spark a window sees one bucket, and DuckDB streams through all. An offset makes either a sum within the layer.
-- Only a risk that some case has can tie, so the others are summed together.
with pooled as (
    select layer, bucket, case_risk{% for name, value in sums.items() %}, sum({{ value }}) as {{ name }}{% endfor +%}
    from {{ rows }}
    left join (select distinct layer, risk, risk as case_risk from {{ rows }} where status = 1) as of_cases using (layer, risk)
    group by layer, bucket, case_risk
),
buckets as (
    select
        layer,
        bucket,
        {% for name in sums %}(sum(sum({{ name }})) over in_layer) - (sum(sum({{ name }})) over in_window) as offset_{{ name }}, {% endfor +%}
        sum(sum(cases)) over (partition by layer) as all_cases,
        greatest(sum(sum(patients)) over (partition by layer), 1e-300) as all_patients
    from pooled
    group by layer, bucket
    window
        in_layer as (partition by layer order by bucket rows between unbounded preceding and current row),
        in_window as ({{ "partition by " ~ part | join(", ") if part }} order by layer, bucket rows between unbounded preceding and current row)
),
tied as (
    select layer, case_risk as risk, cases as tied_cases, controls as tied_controls from pooled where controls > 0
),
-- Of equal risks, the cases come first.
summed as (
    select *{% for name, value in sums.items() %}, sum({{ value }}) over so_far as running_{{ name }}{% endfor +%}
    {{ sql.from_in_order(rows, "layer, risk, status", "so_far", part) }}
),
places as (
    select
        *,
        (offset_patients + running_patients - {{ sums.patients }}) / all_patients as below,
        (offset_patients + running_patients) / all_patients as upto
    from summed
    join buckets using (layer, bucket)
    left join tied using (layer, risk)
)
select
    layer, unit, slot, status, weight, mass, stands_for, risk,
    case when floor(100 * below - 1e-6) < floor(100 * upto + 1e-6) then below end as centile,
    case
        when status = 1 then offset_controls + running_controls + coalesce(tied_controls, 0e0) / 2
        else all_cases - offset_cases - running_cases + coalesce(tied_cases, 0e0) / 2
    end as ordered,
    ln(-ln(1 - least(greatest(risk, 1e-12), 1 - 1e-12))) as cloglog
from places
