-- One row per row of the extract: its outcome and its variables v0, v1, ..., under the names used from here on.
-- A row that starts at or after --censor-at is left out.
select
    {{ columns.items() | map("reverse") | map("join", " as ") | join(",\n    ") }}
    {{ ", " ~ sql.row_id() ~ " as row_id" if numbered }}
from {{ rows }}
{{ "where " ~ started if started | default(none) }}
