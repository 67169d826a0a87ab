{% from "macros/running.sql" import running_total %}
-- One row per entry or exit, with the decile (0 to 9) of its eta: how many whole tenths of its fold's rows lie below it.
-- Equal etas share a decile, so some may be empty.
with by_eta as (
    select fold, eta, floor(16 * eta) as bucket, count(*) as n_rows
    from {{ rows }}
    where weight > 0
    group by fold, eta
),
ranked as (
    select fold, eta, cast(floor(10e0 * (running - n_rows) / whole) as integer) as decile
    from ({{ running_total("by_eta", "n_rows", "eta", ["fold"]) }}) as counted
    join (select fold, sum(n_rows) as whole from by_eta group by fold) as sizes using (fold)
)
select *
from {{ rows }}
join ranked using (fold, eta)
