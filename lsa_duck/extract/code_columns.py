"""Making some of a long table's codes ordinary columns, from its stored entries."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from lsa_duck.extract.entries import CodeTable
from lsa_duck.extract.table import ColumnType, Extract

WORD = 63  # flags in a signed 64-bit integer


def absent_value(meaning: str | None) -> float:
    """The value of a pair without a row. NaN is read as missing. An undecided one is refused before any use."""
    return math.nan if meaning == "missing" else 0.0


def widened(extract: Extract, codes: CodeTable, wanted: Iterable[str]) -> Extract:
    """The extract with these codes as further columns, in the order of the table's names."""
    names = sorted(set(wanted) - codes.columns, key=codes.positions.__getitem__)
    if not names:
        return replace(extract, codes=codes)
    engine, (id_column, id_type) = extract.engine, extract.column(codes.id)
    measures = [name for name in names if name in codes.measured or name in codes.incomplete]
    homes: dict[str, tuple[str, int | None]] = {name: (f"m{i}", None) for i, name in enumerate(measures)}
    flags = [name for name in names if name not in homes]
    homes |= {name: (f"w{i // WORD}", i % WORD) for i, name in enumerate(flags)}
    words, bits = np.divmod(np.arange(len(flags)), WORD)
    masks = {f"w{word}": np.where(words == word, 1 << bits, 0) for word in np.unique(words)}

    def numbers(some: list[str]) -> np.ndarray:
        return np.array([codes.positions[name] for name in some], np.int32)

    packed = engine.store(
        "extract/long_packed",
        rows=extract.rows,
        width=len(extract.names),
        id=id_column,
        type=id_type,
        people=codes.people,
        entries=codes.entries,
        value="value" if codes.valued else "1e0",
        flags=engine.upload("flags", {"code": numbers(flags), **masks}),
        n_words=len(masks),
        measures=engine.upload(
            "measures", {"code": numbers(measures), "position": np.arange(len(measures), dtype=np.int32)}
        ),
        when_absent=[absent_value(codes.meaning(name)) for name in measures],
    )
    # The same codes give the same columns, in whatever turn they were asked for.
    old = {name: extract.column(name) for name in extract.names}
    every = sorted([*codes.columns, *names], key=codes.positions.__getitem__)
    order = [name for name in extract.names if name not in codes.columns] + every
    types: dict[str, ColumnType] = {name: "double" if bit is None else "integer" for name, (_, bit) in homes.items()}
    homes |= {name: (column, None) for name, (column, _) in old.items()}
    return replace(
        extract,
        rows=engine.select("extract/long_columns", packed=packed, homes=[homes[name] for name in order]),
        names=order,
        types=[types.get(name) or old[name][1] for name in order],
        long_columns={name: codes.meaning(name) for name in every},
        codes=replace(codes, columns=frozenset(every)),
    )
