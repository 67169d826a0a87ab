"""Running several solvers side by side, so that one scan of the patients serves a step of each."""

from collections.abc import Callable, Generator, Iterable
from typing import Any, TypeVar

Point = TypeVar("Point")
Answer = TypeVar("Answer")
Result = TypeVar("Result")


def run_together(
    solvers: list[Generator[Point, Answer, Result]],
    evaluate: Callable[[dict[int, Point]], list[Answer]],
    each: Callable[[Callable[[int], None], list[int]], Iterable[None]] = map,
) -> list[Result]:
    """Each solver yields the point that it wants evaluated and is sent the answer. They share nothing else.

    `each` advances the solvers, and may advance several at once.
    """
    results: dict[int, Result] = {}
    points: dict[int, Point] = {}
    answers: dict[int, Any] = dict.fromkeys(range(len(solvers)))

    def advance(i: int) -> None:
        try:
            points[i] = solvers[i].send(answers[i])
        except StopIteration as finished:
            results[i] = finished.value

    while answers:
        points.clear()
        list(each(advance, list(answers)))
        asked = dict(sorted(points.items(), key=lambda item: item[0]))
        answers = dict(zip(asked, evaluate(asked))) if asked else {}
    return [results[i] for i in range(len(solvers))]
