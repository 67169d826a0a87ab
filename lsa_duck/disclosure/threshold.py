"""What counts as a small number of patients."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Threshold:
    below: int

    @property
    def active(self) -> bool:
        return self.below > 1

    def small(self, *counts: float | np.ndarray | Sequence[float]) -> bool:
        """Whether any of these counts is from 1 to `below` − 1."""
        return any(bool(np.any((np.abs(count) > 0) & (np.abs(count) < self.below))) for count in counts)

    def mask(self, count: int) -> int | None:
        return None if self.small(count) else count

    def apart(self, running: np.ndarray, order: Iterable[int], known: np.ndarray) -> list[int]:
        """The rows of `running` counts, tried in `order`, that differ by no small count from a known or a taken row."""
        taken = []
        for j in order:
            if not self.small(known - running[j]):
                taken.append(j)
                known = np.vstack([known, running[j]])
        return sorted(taken)
