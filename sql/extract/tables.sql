-- One row per table or view of an attached DuckDB file.
select table_schema, table_name from information_schema.tables where table_catalog = {{ catalog | text }} order by all
