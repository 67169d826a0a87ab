{% from "macros/scoring.sql" import free_of_events, incidence %}
-- One row per patient and time of their curve: survival and incidence then, in the order of the extract and of the
-- times. A patient without a stratum has one row, without a time.
with exposed as (
    select patients.*, slot, event_time, case when known = 1 then {{ total }} end as total
    from {{ rows }} as patients
    left join {{ grid }} as grid on grid.curve = patients.curve
),
scored as (
    select
        exposed.*,
        {{ free_of_events("total") }} as survival,
        {{ incidence("total", contributions and "sum(rise) over (partition by row_id order by slot)") }} as incidence
    from exposed
    {% if contributions %}
    left join (
        select curve, ratio_0, ratio_1, slot, sum(chance) as rise
        from {{ contributions }}
        group by curve, ratio_0, ratio_1, slot
    ) as rises using (curve, ratio_0, ratio_1, slot)
    {% endif %}
)
select {{ columns | join(", ") }}
from scored
order by row_id, slot
