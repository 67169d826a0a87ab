-- One row per slot: its g, and the cumulative hazard with each step times g, and times g squared.
with slots as (
    select slot, g
    from (select slot, max(stop) as stop from {{ rows }} where event = 1 group by slot) as events
    join {{ times }} as times using (stop)
),
steps as (
    select {{ within | commas }}slot, step, spared, coalesce(g, 0e0) as g
    from {{ hazard }} as hazard
    left join slots using (slot)
)
select slot, g, spared, sum(g * step) over earlier as cumulative_1, sum(g * g * step) over earlier as cumulative_2
{{ sql.from_in_order("steps", "slot", "earlier", within) }}
