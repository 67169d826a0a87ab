-- The rows of risk/hazard.sql, each with its g, and the cumulative hazard with each step times g, and times g squared.
with slots as (
    select slot, g
    from (select slot, max(stop) as stop from {{ rows }} where event = 1 group by slot) as events
    join {{ times }} as times using (stop)
),
steps as (
    select hazard.*, coalesce(g, 0e0) as g
    from {{ hazard }} as hazard
    left join slots using (slot)
)
{{ sql.running_sums("steps", {"cumulative_1": "g * step", "cumulative_2": "g * g * step"}, "slot", [], strata) }}
