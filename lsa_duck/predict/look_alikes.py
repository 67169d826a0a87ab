"""Codes that differ only in what programs change, as 250.1 and 250.10 do. They may be one code, or two."""

from collections.abc import Collection

import numpy as np

from lsa_duck.engine.base import Engine
from lsa_duck.stored.model import Model, level_digest


def twins(engine: Engine, names: Collection[str], known: Collection[str]) -> list[int]:
    """The digests of those of a training table's `names` that look like another, which is a `known` one."""
    return sorted({_digest(name) for name, _ in _pairs(engine, names, known)})


def misspelt(engine: Engine, model: Model, names: Collection[str], known: Collection[str]) -> list[str]:
    """Those of a new table's `names`, each of which is or looks like a `known` one, that may be meant for it.

    Training had none of them. If it told any such codes apart, a new one is honest beside the model's own spelling.
    """
    folded, seen = {name.casefold() for name in known}, set(model.long_table.twins if model.long_table else ())
    new = [name for name in names if name.casefold() not in folded and _digest(name) not in seen]
    if not (new and seen):
        return new
    present = {name.casefold() for name in names}
    beside = {name for name, own in _pairs(engine, new, known) if own.casefold() in present}
    return [name for name in new if name not in beside]


def _pairs(engine: Engine, names: Collection[str], known: Collection[str]) -> list[tuple[str, str]]:
    if not (names and known):
        return []
    with engine.scope():
        tables = [engine.upload("codes", {"name": np.array(list(listed), dtype=object)}) for listed in (names, known)]
        pairs = engine.fetch("predict/look_alikes", codes=tables[0], known=tables[1])
    return list(zip(pairs["name"].tolist(), pairs["known"].tolist()))


def _digest(name: str) -> int:
    return level_digest(name.casefold())
