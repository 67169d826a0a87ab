"""Extracts on Spark: a catalog table, Parquet files, a frame that is there, or rows from this machine."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from lsa_duck.engine.base import Relation
from lsa_duck.engine.spark import plain_errors
from lsa_duck.engine.spark_session import session_of
from lsa_duck.errors import OptionError
from lsa_duck.extract.dispatch import is_url
from lsa_duck.extract.files import find_files
from lsa_duck.extract.footers import as_written
from lsa_duck.extract.frames import decoded
from lsa_duck.extract.table import ColumnType, Extract, Wanted
from lsa_duck.settings.concerns import SourceSettings
from lsa_duck.settings.study import bare_address

_TYPES: dict[str, ColumnType] = {"boolean": "boolean", "decimal": "decimal", "float": "double", "double": "double"}
_TYPES |= dict.fromkeys(("byte", "short", "integer", "long", "void"), "integer")
_TYPES |= dict.fromkeys(("string", "char", "varchar"), "text")
_TYPES |= dict.fromkeys(("date", "timestamp", "timestamp_ntz"), "date")
_NANOSECONDS = "spark.sql.legacy.parquet.nanosAsLong"
_A_DAY = 86_400 * 10**9  # in nanoseconds


def open_on_spark(spark: Any, data: Any, settings: SourceSettings, wanted: Wanted) -> Extract:
    if settings.query:
        raise OptionError("--query is for a DuckDB file. On Spark, make a view of it and name that with --table.")
    with plain_errors("read the source"):
        if isinstance(data, str | Path):
            return as_written(_open_parquet(spark, data, wanted.ordered))
        if data is None:
            return _extract(spark, spark.session.table(settings.table), f"the Spark table {settings.table}")
        if session_of(data) is None:
            raise OptionError("This Ibis table is not on Spark. Use engine='duckdb', which streams it.")
        if not hasattr(data, "sparkSession"):
            data.get_backend()._run_pre_execute_hooks(data)  # registers any in-memory tables that it reads
            data = spark.session.sql(str(data.get_backend().compile(data)))
        return _extract(spark, data, "a table on Spark")


def handed_over(spark: Any, extract: Extract) -> Extract:
    """An extract that DuckDB has opened, copied to Spark, which has neither unsigned integers nor nanoseconds."""
    table = decoded(extract.engine.arrow(extract.rows), {})
    for place, field in enumerate(table.schema):
        column = table.column(place)
        if extract.types[place] == "other":
            column = pa.nulls(len(column), pa.int8())
        elif pa.types.is_unsigned_integer(field.type):
            column = column.cast(pa.decimal128(20) if field.type == pa.uint64() else pa.int64())
        elif pa.types.is_timestamp(field.type):
            column = column.cast(pa.timestamp(field.type.unit)).cast(pa.date32())
        table = table.set_column(place, field.name, column)
    with plain_errors("take the rows"):
        rows = _view(spark, spark.session.createDataFrame(table))
    if codes := extract.codes:
        people, entries = (_copied(spark, extract.engine, stored) for stored in (codes.people, codes.entries))
        codes = replace(codes, people=people, entries=entries)
    return replace(extract, engine=spark, rows=rows, separator=None, codes=codes)


def _copied(spark: Any, local: Any, stored: Relation) -> Relation:
    """A table of DuckDB's, as a Parquet file if the executors are on this machine. Others are sent its rows."""
    name = spark.name("copied")
    with plain_errors("take the rows"):
        if spark.is_local:
            local.write(stored, path := spark.scratch / f"{name}.parquet", local.connection.table(stored.name).columns)
            spark.views.add(name, spark.session.read.parquet("file:///" + _escaped(path).lstrip("/")))
            return spark.drop_with_scope(name)
        spark.views.add(name, spark.session.createDataFrame(local.arrow(stored)))
    # Or each query would send them again.
    return spark.store("engine/copy", rows=spark.drop_with_scope(name))


def _escaped(path: Path) -> str:
    """So that Spark does not take it for a pattern."""
    return re.sub(r"[][{}*?\\]", r"\\\g<0>", path.absolute().as_posix())


def _open_parquet(spark: Any, data: str | Path, ordered: bool) -> Extract:
    from pyspark.sql import functions

    reader = spark.session.read.option("mergeSchema", True)
    paths, files, in_nanoseconds = [str(data)], list[Path](), []
    if not is_url(data):
        root, files = find_files(data)
        reader = reader.option("basePath", str(root.absolute()))
        paths = [_escaped(file) for file in files]
        # Spark reads nanoseconds only as plain integers, so the footer must say which columns they are.
        stored = pq.read_metadata(files[0]).schema
        in_nanoseconds = [c.path for c in stored if re.match("Timestamp.*nanoseconds", str(c.logical_type))]
    if in_nanoseconds:
        spark.configure({_NANOSECONDS: "true"})
    frame = reader.parquet(*paths)
    keys = {key for file in frame.inputFiles() for key in re.findall(r"/([^/=]+)=[^/]*(?=/)", file)}
    if ordered:  # Spark reads the largest parts first.
        frame = frame.orderBy(functions.split("_metadata.file_path", "/"), "_metadata.row_index")
    for name in in_nanoseconds:
        column = "`" + name.replace("`", "``") + "`"
        days = f"({column} - pmod({column}, {_A_DAY})) div {_A_DAY}"
        frame = frame.withColumn(name, functions.expr(f"date_from_unix_date(cast({days} as int))"))
    extract = _extract(spark, frame, bare_address(str(data)))
    types = ["raw" if name in keys and type_ == "text" else type_ for name, type_ in zip(extract.names, extract.types)]
    return replace(extract, types=types, files=files)


def _extract(spark: Any, frame: Any, description: str) -> Extract:
    fields = frame.schema.fields
    types = [_TYPES.get(field.dataType.typeName(), "other") for field in fields]
    return Extract(spark, _view(spark, frame), [field.name for field in fields], types, description)


def _view(spark: Any, frame: Any) -> Relation:
    name = spark.name("source")
    spark.views.add(name, frame.toDF(*(f"c{place}" for place in range(len(frame.columns)))))
    return spark.drop_with_scope(name)
