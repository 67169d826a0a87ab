{% from "macros/scoring.sql" import survival %}
-- One row per layer: the total gap between each patient's risk and the smooth calibration curve there.
select layer, sum(weight * stands_for * abs(1 - {{ survival("hazard", "ratio") }} - risk)) as gap
from {{ rows }}
group by layer
