-- One row per row of the extract: its outcome and its variables v0, v1, ..., under the names used from here on.
select
    {{ columns.items() | map("reverse") | map("join", " as ") | join(",\n    ") }}
    {{ ", " ~ sql.row_id() ~ " as row_id" if numbered }}
from {{ rows }}
