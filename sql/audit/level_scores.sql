-- One row per encoding and level: its weight, and its observed and expected events under that encoding.
select
    encoded.model,
    level,
    max(encoded.eta) as eta,
    sum(encoded.weight) as weight,
    sum(encoded.weight * event) as observed,
    sum(encoded.weight * exp(encoded.eta) * (leaving.cumulative - event * leaving.spared - coalesce(entering.cumulative, 0e0))) as expected
from {{ rows }} as encoded
join {{ hazard }} as leaving on leaving.model = encoded.model and leaving.stratum = encoded.stratum and leaving.slot = encoded.slot
left join {{ hazard }} as entering on entering.model = encoded.model and entering.stratum = encoded.stratum
    and entering.slot = encoded.entry_slot and entering.slot > 0
group by encoded.model, level
