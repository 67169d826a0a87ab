-- How many rows the condition of --test-where holds out, for how many it is neither true nor false, and how many
-- patients and clusters it puts on both sides.
with counted as (
    select
        cast(count(case when {{ held_out }} = 1 then 1 end) as double) as held_out_rows,
        cast(count(*) - count(case when {{ held_out }} in (0, 1) then 1 end) as double) as undecided
    from {{ extract }}
)
select 0 as item, 0 as j, {{ audit.quantities(["held_out_rows", "undecided"]) }} from counted
{% for unit in units %}
union all
select 0, {{ loop.index0 }}, 'on_both_sides', cast(count(*) as double)
from (
    select {{ unit }} from {{ extract }} where {{ unit }} is not null group by {{ unit }} having min({{ held_out }}) <> max({{ held_out }})
) as divided
{% endfor %}
