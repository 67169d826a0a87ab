-- The held-out rows, each with its decile: how many whole tenths of its model's rows have a lower eta.
with by_eta as (
    select model, eta, count(*) as n_rows from {{ predictions }} group by model, eta
),
ranked as (
    select model, eta, cast(floor(10e0 * (running - n_rows) / whole) as integer) as decile
    from (
        {{ audit.running("by_eta", "n_rows", "eta", "floor(16 * eta)", ["model"]) }}
    ) as counted
    join (select model, count(*) as whole from {{ predictions }} group by model) as sizes using (model)
)
select * from {{ predictions }} join ranked using (model, eta)
