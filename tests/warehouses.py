"""Running an exported query on a real database, over frames by name."""

import os
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

import duckdb
import pandas as pd
import pyarrow as pa


class Warehouse(NamedTuple):
    dialect: str
    run: Callable


def on_duckdb(query, tables):
    with duckdb.connect() as connection:
        for name, data in tables.items():
            connection.register(name, data)
        return connection.sql(query).df()


def on_postgres(query, tables):
    import psycopg
    from psycopg.sql import SQL, Identifier

    kinds = {"b": "boolean", "i": "integer", "f": "double precision", "O": "text"}
    with psycopg.connect(os.environ["LSA_DUCK_TEST_POSTGRES"]) as connection, connection.cursor() as cursor:
        for table, data in tables.items():
            types = {name: "real" if data[name].dtype == "float32" else kinds[data[name].dtype.kind] for name in data}
            types |= {name: "numeric(12, 2)" for name in data if isinstance(data[name].iloc[0], Decimal)}
            columns = SQL(", ").join(Identifier(name) + SQL(" " + types[name]) for name in data)
            cursor.execute(SQL("create temporary table {} ({})").format(Identifier(table), columns))
            with cursor.copy(SQL("copy {} from stdin").format(Identifier(table))) as copy:
                for row in data.itertuples(index=False):
                    copy.write_row(row)
        cursor.execute(query)
        assert {column.type_display for column in cursor.description[1:]} == {"float8"}
        return pd.DataFrame(cursor.fetchall(), columns=[column.name for column in cursor.description])


def on_spark(session, query, tables):
    for name, data in tables.items():
        session.createDataFrame(pa.Table.from_pandas(data, preserve_index=False)).createTempView(f"`{name}`")
    try:
        return session.sql(query).toPandas()
    finally:
        for name in tables:
            session.sql(f"drop view `{name}`")
