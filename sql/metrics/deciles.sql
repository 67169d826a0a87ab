{% from "macros/running.sql" import running_total %}
-- One row per interval, with the decile (0 to 9) of its eta: how many whole tenths of the rows lie below it.
-- Equal etas share a decile, so some may be empty.
with by_eta as (
    select eta_0 as eta, floor(16 * eta_0) as bucket, count(*) as n_rows
    from {{ scored }}
    where weight > 0
    group by eta_0
),
ranked as (
    select eta, cast(floor(10e0 * (running - n_rows) / whole) as integer) as decile
    from ({{ running_total("by_eta", "n_rows", "eta") }}) as counted
    cross join (select sum(n_rows) as whole from by_eta) as everyone
)
select scored.*, decile
from {{ scored }} as scored
join ranked on scored.eta_0 = ranked.eta
