{% set part = ["layer", "bucket"] if dialect == "spark" else [] %}
-- The layers' rows, with their place in the order of risk.
-- ordered: for a case, the mass of the controls below it; for a control, that of the cases above it. Ties count half.
-- centile: the share of the patients who come before it, given only where a whole per cent falls within the row.
-- On Spark a window sees one bucket, and DuckDB streams through all. An offset makes either a sum within the layer.
with bucketed as (
    select *, {{ "floor(16 * ln(risk + 1e-12))" if part else 0 }} as bucket from {{ rows }}
),
buckets as (
    select
        layer,
        bucket,
        {% for name, value in sums.items() %}(sum(sum({{ value }})) over in_layer) - (sum(sum({{ value }})) over in_window) as offset_{{ name }}, {% endfor +%}
        sum(sum({{ sums.cases }})) over (partition by layer) as all_cases,
        greatest(sum(sum({{ sums.patients }})) over (partition by layer), 1e-300) as all_patients
    from bucketed
    group by layer, bucket
    window
        in_layer as (partition by layer order by bucket rows between unbounded preceding and current row),
        in_window as ({{ "partition by " ~ part | join(", ") if part }} order by layer, bucket rows between unbounded preceding and current row)
),
tied as (
    select layer, risk, sum({{ sums.cases }}) as tied_cases, sum({{ sums.controls }}) as tied_controls
    from {{ rows }}
    {{ "left" if part }} semi join (select layer, risk from {{ rows }} where status = 1) as of_cases using (layer, risk)
    group by layer, risk
    having max(status) > 1
),
-- Of equal risks, the cases come first.
summed as (
    select *{% for name, value in sums.items() %}, sum({{ value }}) over so_far as running_{{ name }}{% endfor +%}
    {{ sql.from_in_order("bucketed", "layer, risk, status", "so_far", part) }}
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
