"""A long table's codes that stay rows, and their part in each linear predictor."""

from dataclasses import dataclass, field

import numpy as np

from lsa_duck.audit.script import Script, Statement
from lsa_duck.extract.entries import CodeTable
from lsa_duck.stored.results import Results

VECTORS_A_PASS = 32  # over the entries


@dataclass
class _Pass:
    """Its statements are read by others while it still takes vectors."""

    parts: Statement  # sql/audit/code_parts.sql
    rows: list[tuple[np.ndarray, ...]] = field(default_factory=list)


class Codes:
    """Each vector of coefficients is numbered, so that it is stored and summed once, however many checks need it."""

    def __init__(self, script: Script, table: CodeTable, results: Results) -> None:
        self.script, self.table = script, table
        self.entries = {"entries": script.entries, "valued": table.valued}  # for a statement that reads them
        self.as_rows = frozenset(table.as_rows)
        names = listed_codes(table, results)
        kinds = {"is_column": table.columns, "measured": table.measured, "incomplete": table.incomplete}
        rows = [(table.positions[name], *(name in some for some in kinds.values())) for name in names]
        self.listed = script.stored("codes", rows or [(-1, 1, 0, 1)], code=int, **dict.fromkeys(kinds, int))
        self._passes: list[_Pass] = []
        self._vectors: dict[bytes, tuple[int, Statement]] = {}

    def part(self, codes: np.ndarray, beta: np.ndarray) -> tuple[int, list[Statement]]:
        """The number of a vector, and the table with its column of sql/audit/code_parts.sql. Zeros have 0, and none."""
        if not beta.any():
            return 0, []
        codes, beta = codes[beta != 0].astype(np.int32), beta[beta != 0]
        if (key := codes.tobytes() + beta.tobytes()) not in self._vectors:
            if not self._passes or len(self._passes[-1].rows) == VECTORS_A_PASS:
                stored = Statement(f"coefficients_{self.script.item()}", "stored", "table", {})
                parts = self.script.table("code_parts", coefficients=stored, vectors=[], **self.entries)
                self._passes.append(_Pass(parts))
            last, vector = self._passes[-1], self.script.item()
            last.parts.context["vectors"].append(vector)
            last.rows.append((np.full(len(codes), vector, np.int32), codes, beta))
            self._vectors[key] = vector, last.parts
        vector, parts = self._vectors[key]
        return vector, [parts]

    def coefficients(self) -> Statement:
        """All the vectors so far, as rows of (vector, code, beta)."""
        stored = [each.parts.context["coefficients"] for each in self._passes]
        none = [self.script.stored("none", [(0, -1, 0.0)], vector=int, code=int, beta=float)]
        return self.script.union("all_coefficients", stored or none)

    def finish(self) -> None:
        for each in self._passes:
            columns = dict(zip(("vector", "code", "beta"), map(np.concatenate, zip(*each.rows))))
            each.parts.context["coefficients"].context["columns"] = columns


def listed_codes(table: CodeTable, results: Results) -> list[str]:
    """Those that the script tells apart. Every other one must be under min_prevalence in every sample."""
    fits = [fit for cause in filter(None, [results, results.competing]) for stage in cause.stages for fit in stage.fits]
    recipes = [fit.preprocessing for fit in fits] + [part.preprocessing for fit in fits for part in fit.parts or []]
    named = set().union(table.columns, table.incomplete, *(recipe.names + recipe.set_aside for recipe in recipes))
    return [name for name in table.names if name in named]
