-- One row: at how many event times of a stratified table more than one row is at risk.
with by_slot as (
    select stratum, slot, max(event) as has_event, sum(sign({{ weight }})) as n_rows
    from {{ rows }}
    group by stratum, slot
),
followed as (
    {{ sql.running_sums("by_slot", {"at_risk": "n_rows"}, "slot desc", ["stratum"]) }}
)
select count(*) as n_times
from followed
where has_event = 1 and at_risk > 1
