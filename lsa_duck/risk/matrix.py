"""A model matrix as the engine holds it: coded blocks with small dictionaries, and numeric expressions."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lsa_duck.cohort.cohort import Sample
from lsa_duck.engine.arrangement import Predictor, Sparse

# exp(eta) squared stays finite within this. A linear predictor, centred on its sample's mean, is held to it.
ETA_LIMIT = 300.0


class CodedBlock(NamedTuple):
    code: str  # the column of codes
    dictionary: np.ndarray  # (codes, columns)
    positions: np.ndarray  # of those columns in the model
    share: float  # roughly, of the rows in which some column is not 0; 1 unless all are 0 at code 0
    places: np.ndarray | None = None  # of its columns among the table's `mirror`, if they are rows there too

    @property
    def size(self) -> int:
        return len(self.dictionary)

    @property
    def sparse(self) -> bool:
        """Whether it pays to pass over the rows with code 0."""
        return self.share < 0.55


class CodeColumns(NamedTuple):
    """A model's columns that are rows of the table's entries. Codes that are nothing else are its last columns."""

    places: np.ndarray  # of each, among the codes of the entries
    positions: np.ndarray  # in the model
    observed: np.ndarray = np.empty(0)  # its weighted sum over the sample's events
    typical: np.ndarray = np.empty(0)  # its weighted square in a patient who has it


@dataclass(frozen=True)
class Matrix:
    """The columns of one sample's model."""

    folds: Sample
    blocks: list[CodedBlock]
    numerics: list[str]  # SQL
    positions: np.ndarray  # of the numerics in the model
    means: np.ndarray  # of every column as the engine sees it, in the sample
    spans: np.ndarray  # every column's range, in the sample
    reach: np.ndarray  # every column's greatest distance from its mean, in any row
    offset: str | None = None
    offset_mean: float = 0.0
    offset_reach: float = 0.0
    codes: CodeColumns | None = None

    def without_codes(self) -> "Matrix":
        own = slice(self.width - len(self.codes.places) if self.codes else None)
        return replace(self, means=self.means[own], spans=self.spans[own], reach=self.reach[own], codes=None)

    def by_rows(self) -> "Matrix":
        """The same columns, for `RiskTable.by_rows`."""
        if not (mirrored := [(b.places, b.positions) for b in self.blocks if b.places is not None]):
            return self
        blocks = [block for block in self.blocks if block.places is None]
        return replace(self, blocks=blocks, codes=CodeColumns(*map(np.concatenate, zip(*mirrored))))

    @property
    def width(self) -> int:
        return len(self.means)

    def has_columns_of(self, other: "Matrix") -> bool:
        def layout(matrix: Matrix) -> tuple[object, ...]:
            blocks = [(block.code, block.dictionary.tobytes(), block.positions.tolist()) for block in matrix.blocks]
            return blocks, matrix.numerics, matrix.positions.tolist()

        return layout(self) == layout(other)

    def predictor(self, beta: np.ndarray, folds: Sample) -> Predictor:
        """Centred on the sample's means. Columns whose coefficient is 0 cost nothing."""
        lookups = {b.code: b.dictionary @ beta[b.positions] for b in self.blocks if beta[b.positions].any()}
        slopes: dict[str, float] = {self.offset: 1.0} if self.offset else {}
        for expression, slope in zip(self.numerics, beta[self.positions]):
            if slope:
                slopes[expression] = slopes.get(expression, 0.0) + slope
        bounded = bool(np.abs(beta) @ self.reach + self.offset_reach < ETA_LIMIT)
        codes = None
        if self.codes and (of_codes := beta[self.codes.positions]).any():
            codes = Sparse(self.codes.places[of_codes != 0], of_codes[of_codes != 0])
        return Predictor(folds, lookups, slopes, float(-self.means @ beta - self.offset_mean), bounded, codes)


def starts_of(sizes: dict[str, int], first: int = 0) -> tuple[dict[str, int], int]:
    """Where each block's codes start when all are laid end to end, and where they end."""
    ends = np.cumsum([first, *sizes.values()]).tolist()
    return dict(zip(sizes, ends)), ends[-1]
