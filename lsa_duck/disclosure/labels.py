"""Names without the levels, or the codes of a long table, that few patients have."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from lsa_duck.stored.recipe import Component

Item = TypeVar("Item")

RARE_CODE = "(rare code "
# Of a whole part of a term's name, alone or at the end of "a copy of".
_START, _END = re.compile(r"^|:| of "), re.compile(r"[:\[]|\Z")


class Labels:
    def __init__(self, rare_levels: Sequence[tuple[str, str]] = (), rare_codes: Sequence[str] = ()) -> None:
        self._levels = {pair: f"(rare level {i})" for i, pair in enumerate(rare_levels, 1)}
        self._names = {code: f"{RARE_CODE}{i})" for i, code in enumerate(rare_codes, 1)} | {
            Component(variable, "level", level).name: Component(variable, "level", stand_in).name
            for (variable, level), stand_in in self._levels.items()
        }

    def __call__(self, name: str) -> str:
        shown, done = "", 0
        for start in (found.end() for found in _START.finditer(name) if self._names):
            ends = [found.start() for found in _END.finditer(name, start) if name[start : found.start()] in self._names]
            if ends and start >= done:
                shown, done = shown + name[done:start] + self._names[name[start : ends[-1]]], ends[-1]
        return shown + name[done:]

    def level(self, variable: str, level: str) -> str:
        return self._levels.get((variable, level), level)

    def of_codes(self, labels: Mapping[str, str]) -> dict[str, str]:
        """The user's labels, less those of the rare codes."""
        return {code: text for code, text in labels.items() if code not in self._names}


def rare_last(items: Iterable[Item], name: Callable[[Item], str]) -> list[Item]:
    """In a list of codes, a rare one's neighbours would say which it is."""
    return sorted(items, key=lambda item: name(item) if RARE_CODE in name(item) else "")
