-- One row per node of each Parquet file's schema, from the footers alone, with the names as they were written.
-- may_state_more: whether the first file may have been a frame with an index, categories or durations.
-- counted_index: pandas' description of a named index such as 1, 2, 3, ..., which it saves in place of the values.
with notes as (
    select try(decode(key)) as key, try(decode(value)) as value
    from parquet_kv_metadata({{ paths[0] | text }})
)
select
    name,
    coalesce(duckdb_type, 'NESTED') as type,
    coalesce(num_children, 0) as children,
    starts_with(name, '__index_level_')
        or (select count(*) > 0 from notes where regexp_matches(value, '"categorical"|"timedelta|"duration|"index_columns": ?\[([{][^}]*[}], ?)*"'))
        or (duckdb_type is not distinct from 'VARCHAR' and (select count(*) > 0 from notes where key = 'ARROW:schema'))
        as may_state_more,
    (select max(regexp_extract(value, '[{]"kind": "range", "name": "[^"]*"[^}]*[}]')) from notes) as counted_index
from parquet_schema([{{ paths | map("text") | join(", ") }}])
