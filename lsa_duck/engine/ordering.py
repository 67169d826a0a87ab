"""Putting steps in an order in which they can run."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Step = TypeVar("Step")


def after_inputs(last: Iterable[Step], inputs: Callable[[Step], Iterable[Step]]) -> list[Step]:
    """These steps and all that they need, each once and after its own inputs."""
    ordered: dict[Step, None] = {}

    def visit(step: Step) -> None:
        if step not in ordered:
            for needed in inputs(step):
                visit(needed)
            ordered[step] = None

    for step in last:
        visit(step)
    return list(ordered)
