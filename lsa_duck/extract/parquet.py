"""Parquet files, read where they are. Only their footers are read here."""

import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from lsa_duck.engine.base import Columns, Engine
from lsa_duck.engine.duckdb_sources import describe
from lsa_duck.errors import CohortError, quoted
from lsa_duck.extract.attached import as_extract, column_type
from lsa_duck.extract.files import literal_path
from lsa_duck.extract.table import ColumnType, Extract, check_names

Schema = list[tuple[str, str]]  # each column's name and DuckDB type
_FOLDER: ColumnType = "raw"  # a value in a folder's name


class SameSchema(NamedTuple):
    """Consecutive files with one schema."""

    paths: list[str]
    stored: list[str]  # t0, t1, ... for the columns as the files have them
    columns: list[str]  # each of the extract's columns, from those


def open_parquet(engine: Engine, root: Path, files: list[Path], description: str) -> Extract:
    paths = [literal_path(file) for file in files]
    footers = engine.fetch("extract/parquet_columns", paths=paths)
    by_schema = itertools.groupby(zip(_schemas(footers), paths, strict=True), key=lambda pair: pair[0])
    runs = [(schema, [path for _, path in run]) for schema, run in by_schema]
    names, types = dict[str, str](), dict[str, set[str]]()
    for schema, _ in runs:
        check_names([name for name, _ in schema])
        for name, type_ in schema:
            names.setdefault(name.casefold(), name)
            types.setdefault(name.casefold(), set()).add(type_)
    casts = _common_types(names, types)
    keys = [key for key in _partition_keys(root, files) if key.casefold() not in names]
    parts = [_same_schema(*run, casts) for run in runs]
    index, in_index = json.loads(footers["counted_index"][0] or "{}"), []
    if index and len(files) == 1 and index["name"].casefold() not in names:
        in_index.append(index["name"])
        names[index["name"].casefold()] = index["name"]
        parts[0].columns.append(f"{int(index['start'])} + {int(index['step'])} * file_row_number")
    rows = engine.select(
        "extract/parquet",
        parts=parts,
        keys={f"c{i}": rf".*[/\\]{re.escape(key)}=([^/\\]*)[/\\]" for i, key in enumerate(keys, len(names))},
    )
    extract = as_extract(engine, describe(engine, rows, [*names.values(), *keys]), description, files)
    extract = replace(extract, types=extract.types[: len(names)] + [_FOLDER] * len(keys), in_index=in_index)
    if not footers["may_state_more"].any():
        return extract
    from lsa_duck.extract.footers import as_written

    return as_written(extract)


def _same_schema(schema: Schema, paths: list[str], casts: dict[str, str | None]) -> SameSchema:
    stored = {name.casefold(): f"t{place}" for place, (name, _) in enumerate(schema)}
    values = [(stored.get(name, "null"), type_) for name, type_ in casts.items()]
    return SameSchema(paths, [*stored.values()], [f"{value}::{type_}" if type_ else value for value, type_ in values])


def _schemas(footers: Columns) -> Iterator[Schema]:
    """Each file's top-level columns. The footers list a tree, depth first, starting with its root."""
    nodes = zip(footers["name"], footers["type"], footers["children"])

    def children(count: int) -> Schema:
        schema = []
        for name, type_, below in itertools.islice(nodes, count):
            children(below)
            schema.append((name, "NESTED" if below else type_))
        return schema

    for _, _, count in nodes:
        yield children(count)


def _common_types(names: dict[str, str], types: dict[str, set[str]]) -> dict[str, str | None]:
    """The type to cast each column to, where a union of the parts could round it."""
    casts: dict[str, str | None] = {}
    mixed = []
    for name, stored in types.items():
        known = {type_ for type_ in stored if "NULL" not in type_}
        kinds = {column_type(type_) for type_ in known}
        if len(kinds) > 1 and not kinds <= {"boolean", "integer", "double", "decimal"}:
            mixed.append(names[name])
        casts[name] = "double" if len(known) > 1 and known & {"FLOAT", "DOUBLE"} else None
    if mixed:
        raise CohortError(
            f"{quoted(mixed)}: the Parquet parts disagree on whether this holds numbers, text or dates. "
            "Write every part with one schema."
        )
    return casts


def _partition_keys(root: Path, files: list[Path]) -> list[str]:
    """The keys of folders such as region=north, below the folder that was named."""
    folders = (folder for file in files for folder in file.relative_to(root).parts[:-1])
    return list(dict.fromkeys(folder.partition("=")[0] for folder in folders if "=" in folder[1:]))
