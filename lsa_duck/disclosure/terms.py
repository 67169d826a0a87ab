"""The model's terms in the order and the units in which the page shows them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from lsa_duck.stored.outputs import coefficient_table
from lsa_duck.stored.recipe import Column
from lsa_duck.stored.results import Results, Stage

Z_95 = 1.959963984540054


@dataclass(frozen=True)
class Term:
    name: str
    block: str | None
    step: float  # the difference that a hazard ratio compares
    coefficient: float
    folds_selected: int
    unpenalised: float | None
    se: float | None  # of the unpenalised coefficient
    set_aside: bool = False
    sparse: bool = False  # if so, only its coefficient is shown: any second estimate would give its standard error

    @property
    def interval(self) -> tuple[float, float] | None:
        if self.unpenalised is None or self.se is None:
            return None
        return self.unpenalised - Z_95 * self.se, self.unpenalised + Z_95 * self.se


def ranked_terms(results: Results, sparse: Collection[str] = (), label: Callable[[str], str] = str) -> list[Term]:
    """The selected terms, largest effect first, and then the others by how often a fold selected them."""
    steps = np.concatenate([steps_of(stage, sparse) for stage in results.stages]).tolist()
    set_aside = {name for stage in results.stages for name in stage.full.preprocessing.set_aside}
    terms = [
        Term(
            name=label(name),
            block=row.get("block"),
            step=step,
            coefficient=row["coefficient"],
            folds_selected=row["folds_selected"],
            unpenalised=None if name in sparse else row.get("unpenalised_coefficient"),
            se=None if name in sparse else row.get("unpenalised_se"),
            set_aside=name in set_aside,
            sparse=name in sparse,
        )
        for name, row, step in zip(results.candidates, coefficient_table(results), steps)
    ]
    return sorted(
        terms, key=lambda t: (-abs(t.coefficient * t.step), -t.folds_selected, -abs((t.unpenalised or 0) * t.step))
    )


def steps_of(stage: Stage, sparse: Collection[str]) -> np.ndarray:
    steps = {column.name: _step(column, column.name in sparse) for column in stage.full.preprocessing.columns}
    return np.array([steps.get(name, 1.0) for name in stage.candidates])


def _step(column: Column, sparse: bool) -> float:
    """1 for a flag, and otherwise a round number near the SD: a power of ten, if that SD is hidden."""
    flag_sd = max(column.mean * (1 - column.mean), 0) ** 0.5
    if not column.sd or 0.6 * flag_sd <= column.sd <= 1.2 * flag_sd or 0.3 <= column.sd <= 1.5:
        return 1.0
    rounds = np.array([1, 10] if sparse else [1, 2, 5, 10]) * 10 ** np.floor(np.log10(column.sd))
    return float(rounds[np.argmin(np.abs(np.log(rounds / column.sd)))])
