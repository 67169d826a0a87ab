"""From the rows of a long table to its stored entries. Each of its three scans does little for each row."""

import hashlib
from collections.abc import Container, Mapping
from typing import NamedTuple

import numpy as np

from lsa_duck.engine.base import Engine, Relation
from lsa_duck.errors import CohortError
from lsa_duck.extract.entries import FEWEST_NAMED, CodeTable, listed
from lsa_duck.extract.long_keys import Key, Matched
from lsa_duck.extract.table import LARGEST
from lsa_duck.settings.concerns import MAX_CODES


class Long(NamedTuple):
    rows: Relation
    person: Key
    code: Key
    value: str  # its column, or 1


class Tally(NamedTuple):
    """The patients' rows for one code: see sql/extract/long_names.sql."""

    n_rows: int
    known: int
    ones: int
    zeros: int
    largest: float

    @property
    def is_measured(self) -> bool:
        return self.ones + self.zeros < self.known

    def filled(self) -> "Tally":
        """With 1 in the rows that have no value."""
        return self._replace(known=self.n_rows, ones=self.ones + self.n_rows - self.known)

    @property
    def is_bare(self) -> bool:
        """Whether a row says no more than that the patient has the code."""
        return self.ones == self.n_rows


def count_codes(engine: Engine, long: Long, matched: Matched, keeps_points: bool) -> Relation:
    counted = engine.select(
        "extract/long_codes",
        rows=long.rows,
        person=long.person.column,
        code=long.code.column,
        value=long.value,
        persons=matched.persons,
        has_outsiders=matched.counts["unmatched"] + matched.counts["keyless"],
    )
    return engine.store("extract/long_spelled", rows=counted, type=long.code.type, keeps_points=keeps_points)


def tallies(engine: Engine, written: Relation, wanted: list[str] | None) -> tuple[dict[str, Tally], int]:
    """By name, in order, all the codes or those that look like `wanted` ones; and the rows that have no code."""
    asked = None if wanted is None else engine.upload("wanted", {"wanted": np.array(wanted, object)})
    fetched = engine.fetch("extract/long_names", codes=written, wanted=asked, limit=MAX_CODES + 2)
    found = dict(zip(fetched["name"].tolist(), map(Tally, *(fetched[field].tolist() for field in Tally._fields))))
    nameless = found.pop(None).n_rows if None in found else 0
    return {name: found[name] for name in sorted(found, key=lambda n: (len(n) if n.isdigit() else 0, n))}, nameless


def store_entries(
    engine: Engine,
    long: Long,
    matched: Matched,
    written: Relation,
    kept: dict[str, Tally],
    meanings: Mapping[str, str | None],
    valueless: Container[str],
) -> CodeTable:
    """The `kept` codes. For those that are `valueless`, a row without a value says that the patient has it."""
    kept = {name: tally.filled() if name in valueless else tally for name, tally in kept.items()}
    names = list(kept)
    valued = not all(tally.is_bare for tally in kept.values())
    numbered = {"name": np.array(names, object), "code": np.arange(len(kept), dtype=np.int32)}
    numbered["valueless"] = np.array([name in valueless for name in names], np.int32)
    entries = engine.store(
        "extract/long_entries",
        rows=long.rows,
        person=long.person.column,
        code=long.code.column,
        value=long.value,
        valued=valued,
        bits=len(kept).bit_length(),
        persons=matched.persons,
        codes=written,
        kept=engine.upload("kept", numbered),
    )
    patients, checksum = _counted(engine, entries, names, valued)
    repeats = [tally.n_rows - count for tally, count in zip(kept.values(), patients)]
    rare = [name for name, count in zip(names, patients) if count < FEWEST_NAMED]
    _check_values(long, kept, dict(zip(names, repeats)), rare)
    measured = frozenset(name for name, tally in kept.items() if tally.is_measured or meanings[name] != "zero")
    incomplete = frozenset(
        name for name, tally in kept.items() if tally.known < tally.n_rows or meanings[name] == "missing"
    )
    if any(tally.zeros and meanings[name] == "zero" for name, tally in kept.items()):
        valued = bool(measured or incomplete)
        with_zeros = np.array([-1, *(code for code, name in enumerate(names) if meanings[name] != "zero")], np.int32)
        entries = engine.store(
            "extract/long_nonzero",
            entries=entries,
            valued=valued,
            with_zeros=engine.upload("zeros", {"code": with_zeros}),
        )
        patients, checksum = _counted(engine, entries, names, valued)
    return CodeTable(
        matched.people,
        entries,
        names,
        valued,
        measured,
        incomplete,
        repeated=sum(repeats),
        meanings={name: meanings[name] for name in names if name in measured},
        patients=patients,
        checksum=checksum,
    )


def _counted(engine: Engine, entries: Relation, names: list[str], valued: bool) -> tuple[list[int], int]:
    """Each code's entries, and a checksum of them all. Neither numbering depends on the order of any rows."""
    counted = engine.fetch("extract/long_counts", entries=entries, valued=valued)
    patients = np.zeros(len(names), np.int64)
    patients[counted["code"].astype(int)] = counted["patients"]
    digest = hashlib.sha256("\0".join(names).encode()).hexdigest()
    return patients.tolist(), int(digest, 16) + sum(map(int, counted["checksum"]))


def _check_values(long: Long, kept: dict[str, Tally], repeats: dict[str, int], rare: list[str]) -> None:
    problems = []
    if doubtful := [name for name, tally in kept.items() if repeats[name] and not tally.is_bare]:
        problems.append(
            f"The long table repeats {sum(repeats[name] for name in doubtful):,} pairs of {long.person.name!r} and "
            f"{long.code.name!r}, for codes that have values: {listed(doubtful, rare)}. Keep one value for each pair."
        )
    if infinite := [name for name, tally in kept.items() if tally.largest > LARGEST]:
        problems.append(
            f"The long table has infinite or huge values for {len(infinite):,} codes: {listed(infinite, rare)}. "
            "Correct them, or leave them empty."
        )
    if problems:
        raise CohortError(*problems)
