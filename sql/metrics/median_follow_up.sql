{% from "macros/running.sql" import running_total %}
-- At most one row: the first time at which the Kaplan–Meier curve of censoring is down to a half, and the patients
-- still followed then.
with patients as (
    {% if changing %}
    select min(entry) as entry, max(stop) as stop, max_by({{ ended }}, stop) as ended from {{ rows }} group by patient
    {% else %}
    select *, {{ ended }} as ended from {{ rows }}
    {% endif %}
),
by_time as (
    select stop, -floor(16 * log2(1 + greatest(stop, 0))) as bucket, sum(leaving) as leaving, sum(censored) as censored
    from (
        select stop, 1e0 as leaving, 1e0 - ended as censored from patients
        {{ "union all select entry, -1e0, 0e0 from patients" if late_entry }}
    ) as ends
    group by stop
),
steps as (
    select stop, -bucket as bucket, running as followed, ln(greatest(1 - censored / running, 1e-100)) as log_step
    from ({{ running_total("by_time", "leaving", "stop desc") }}) as counted
    where censored > 0
)
select cast(stop as double) as median, followed
from ({{ running_total("steps", "log_step", "stop") }}) as fallen
where running < ln(0.5e0) + 1e-10
order by stop
limit 1
