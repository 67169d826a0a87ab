"""Running the files in sql/ on DuckDB or Spark."""
