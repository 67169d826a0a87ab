-- One row per layer and distinct risk: the mass of its cases and its controls, and its patients.
select
    layer,
    risk,
    floor(16 * ln(risk + 1e-12)) as bucket,
    sum(case when status = 1 then weight * mass else 0e0 end) as cases,
    sum(case when status > 1 then weight * mass else 0e0 end) as controls,
    sum(weight * stands_for) as patients
from {{ rows }}
group by layer, risk
