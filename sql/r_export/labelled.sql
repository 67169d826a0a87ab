{% from "macros/scoring.sql" import like_formula %}
-- One row per analysed row, with its patient's id as text, or its row number.
-- An id that a spreadsheet would run as a formula gets an apostrophe before it. So does one that already starts
-- with an apostrophe, so that no two ids become the same.
with as_text as (
    select *, cast({{ key }} as string) as written
    from {{ rows }}
)
select
    *,
    case
        when {{ like_formula("written", starts) }} then concat({{ "'" | text }}, written)
        else written
    end as exported_id
from as_text
