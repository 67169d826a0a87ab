"""Telling an earlier file of scores, which may be replaced, from a file of the user's."""

import csv
import json
import math
import re
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

from lsa_duck.errors import OptionError

QUERY_MARK = "-- Scores from a Cox model, written by lsa_duck."
_FIRST_ROWS = 100
_SPARK_PART = re.compile(r"\.?(part-.*|_SUCCESS(\.crc)?)")


def check_scores_target(out: Path) -> None:
    _check(out, not out.exists() or _is_empty(out) or _holds_scores(out))


def check_query_target(out: Path) -> None:
    _check(out, not out.exists() or _is_empty(out) or (out.is_file() and _holds_query(out)))


def _check(out: Path, replaceable: bool) -> None:
    if not replaceable:
        raise OptionError(
            f"The output would replace {str(out)!r}, which is not an earlier output of this command. "
            "Move it away, or choose another --out."
        )


def _is_empty(path: Path) -> bool:
    return path.is_file() and not path.stat().st_size


def _holds_query(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(QUERY_MARK)) == QUERY_MARK.encode()
    except OSError:
        return False


def _holds_scores(path: Path) -> bool:
    """A CSV file has no place for a mark, so its columns and first rows must be what `predict` writes."""
    parts = sorted(path.iterdir()) if path.is_dir() else [path]
    if path.is_dir() and not all(_SPARK_PART.fullmatch(part.name) for part in parts):
        return False
    read = _csv_rows if path.suffix.lower() == ".csv" else _parquet_rows
    try:
        rows = (row for part in parts if part == path or part.name.startswith("part-") for row in read(part))
        first = list(islice(rows, _FIRST_ROWS))
        (_, ids), *others = ((name, [row[name] for row in first]) for name in first[0])
        return _are_scores(dict(others)) or _are_curves(dict(others), ids)
    except (OSError, csv.Error, NotImplementedError, TypeError, ValueError, LookupError):
        return False


def _csv_rows(path: Path) -> Iterator[dict[str, Any]]:
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.reader(file)
        names = next(rows, [])
        for id_, *cells in rows:
            yield dict(zip(names, [id_, *(json.loads(cell) if cell else None for cell in cells)], strict=True))


def _parquet_rows(path: Path) -> Iterator[dict[str, Any]]:
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        for batch in file.iter_batches(_FIRST_ROWS):
            yield from batch.to_pylist()


def _are_scores(head: dict[str, list[Any]]) -> bool:
    return (
        list(head)[:2] == ["lp", "risk"]
        and all(re.fullmatch(r"(survival|incidence)_[\d.]+", name) for name in list(head)[2:])
        and all(
            risk is None if lp is None else math.isclose(risk, math.exp(min(max(lp, -700), 700)), rel_tol=1e-12)
            for lp, risk in zip(head["lp"], head["risk"])
        )
    )


def _are_curves(head: dict[str, list[Any]], ids: list[Any]) -> bool:
    """A table of outcomes could have these names too, but would not have falling curves, patient by patient."""
    if list(head) not in (["time", "survival"], ["time", "survival", "incidence"]):
        return False
    points = [point for point in zip(ids, head["time"], head["survival"]) if None not in point[1:]]
    steps = [(earlier, later) for earlier, later in pairwise(points) if earlier[0] == later[0]]
    falls = all(later[1] < earlier[1] or later[2] <= earlier[2] for earlier, later in steps)  # An id may repeat.
    return len(set(ids)) < len(ids) and falls and all(isinstance(p[2], float) and 0 <= p[2] <= 1 for p in points)
