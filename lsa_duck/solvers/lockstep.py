"""Running several solvers side by side, so that one scan of the patients serves a step of each."""

from collections.abc import Callable, Generator
from typing import TypeVar

Point = TypeVar("Point")
Answer = TypeVar("Answer")
Result = TypeVar("Result")


def run_together(
    solvers: list[Generator[Point, Answer, Result]], evaluate: Callable[[dict[int, Point]], list[Answer]]
) -> list[Result]:
    """Each solver yields the point that it wants evaluated and is sent the answer. They share nothing else."""
    results: dict[int, Result] = {}
    answers: dict[int, Answer | None] = dict.fromkeys(range(len(solvers)))
    while answers:
        points = {}
        for i, answer in answers.items():
            try:
                points[i] = solvers[i].send(answer)  # type: ignore[arg-type]
            except StopIteration as finished:
                results[i] = finished.value
        answers = dict(zip(points, evaluate(points))) if points else {}
    return [results[i] for i in range(len(solvers))]
