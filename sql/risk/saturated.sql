{% from "macros/columns.sql" import in_sample %}
-- One row per event time: the risk set of the saturated model, in which only that time's events have any risk.
select
    slot,
    cast(count(*) as integer) as deaths,
    sum({{ weight }}) as death_weight,
    sum({{ weight }}) as death_risk,
    0e0 as death_eta,
    sum({{ weight }}) as at_risk
from {{ rows }}
where event = 1 and {{ in_sample(folds) }}
group by slot
