"""Names without the levels, or the codes of a long table, that few patients have."""

import re
from collections.abc import Sequence

from lsa_duck.stored.recipe import Component


class Labels:
    def __init__(self, rare_levels: Sequence[tuple[str, str]] = (), rare_codes: Sequence[str] = ()) -> None:
        self._levels = {pair: f"(rare level {i})" for i, pair in enumerate(rare_levels, 1)}
        self._names = {code: f"(rare code {i})" for i, code in enumerate(rare_codes, 1)} | {
            Component(variable, "level", level).name: Component(variable, "level", stand_in).name
            for (variable, level), stand_in in self._levels.items()
        }
        # A whole part of a term's name, alone or at the end of "a copy of".
        parts = "|".join(map(re.escape, sorted(self._names, key=len, reverse=True)))
        self._pattern = re.compile(rf"(?:^|(?<=:)|(?<= of ))(?:{parts})(?=$|[:\[])")

    def __call__(self, name: str) -> str:
        return self._pattern.sub(lambda part: self._names[part[0]], name) if self._names else name

    def level(self, variable: str, level: str) -> str:
        return self._levels.get((variable, level), level)
