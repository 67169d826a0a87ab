-- One row per model, stratum and slot of its training patients: the baseline hazard's step there, and its sum so far.
select model, stratum, slot, step, cumulative from {{ hazard }}
