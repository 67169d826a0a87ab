-- One row per node of each Parquet file's schema, from the footers alone, with the names as they were written.
select file_name, name, coalesce(duckdb_type, 'NESTED') as type, coalesce(num_children, 0) as children
from parquet_schema([{{ paths | map("text") | join(", ") }}])
