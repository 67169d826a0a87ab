-- One row per layer, stratum and slot up to its horizon. step: which of 31 steps of equally many events it lies in.
with layered as (
    {% for last_slot in slots %}
    select *, cast(grp * {{ slots | length }} + {{ loop.index0 }} as integer) as layer from {{ censoring }} where slot <= {{ last_slot }}
    {{ "union all" if not loop.last }}
    {% endfor %}
)
select
    layer, stratum, slot, uncensored,
    cast(ceil(31 * events / greatest(max(events) over (partition by layer, stratum), 1e-300) - 1e-9) as integer) as step
from layered
