-- One row per row of a warehouse's long table that has one of the model's codes, in any letter case.
with placed as (
    select spelled.code, codes.place, codes.is_valueless
    from {{ spelled }} as spelled
    join {{ codes }} as codes on lower(spelled.{{ spelling }}) = codes.code
)
select entries.person, placed.place, placed.is_valueless, entries.amount
from {{ long }} as entries
join placed on entries.code = placed.code
