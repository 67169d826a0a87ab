"""How a setting is declared, and what the interfaces can read from its declaration."""

import re
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

from msgspec import Struct, structs

_ITEM = r"(?:\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)|\[[^\[\]]*\]|[^,])+"


class Concern(Struct, frozen=True, forbid_unknown_fields=True):
    """Some settings that belong together. Each field is `Annotated[its type, About(...)] = its default`."""


class About(NamedTuple):
    help: str
    metavar: str = "X"  # for a flag that takes neither a list nor one of some words
    unset: str = ""  # what happens while it is not given, if its default does not say


class Setting(NamedTuple):
    name: str
    type: Any
    default: Any
    about: About

    @property
    def choices(self) -> list[str]:
        return [word for kind in _alternatives(self.type) if get_origin(kind) is Literal for word in get_args(kind)]

    @property
    def form(self) -> Literal["switch", "list", "table", "value"]:
        """A table can be given in study.toml and in Python, but has no flag."""
        kind = _alternatives(self.type)[0]
        if any(isinstance(item, type) and issubclass(item, Struct) for item in get_args(kind)):
            return "table"
        return "list" if get_origin(kind) is list else "switch" if kind is bool else "value"

    @property
    def metavar(self) -> str:
        free = not self.choices or float in _alternatives(self.type)
        return {"switch": "", "list": "A,B"}.get(self.form, "|".join([self.about.metavar] * free + self.choices))

    @property
    def flag(self) -> str:
        return self.name.replace("_", "-")

    @property
    def shown_default(self) -> str:
        return self.about.unset or ("" if self.default in (None, [], {}) else str(self.default).lower())


@cache
def settings_of(*concerns: type[Concern]) -> tuple[Setting, ...]:
    return tuple(
        Setting(name, kind, default, about)
        for concern in concerns
        for name, default in structs.asdict(concern()).items()
        for kind, *_, about in [get_args(concern.__annotations__[name])]
    )


def listed(values: list[str]) -> list[str]:
    """The items of a flag that takes A,B and may be repeated. Brackets keep their commas, as in rcs(age, 4)."""
    items = (item.strip() for value in values for item in re.findall(_ITEM, value))
    return [item for item in items if item]


def _alternatives(kind: Any) -> list[Any]:
    if get_origin(kind) is Annotated:
        return _alternatives(get_args(kind)[0])
    if get_origin(kind) in (Union, UnionType):
        return [alternative for member in get_args(kind) for alternative in _alternatives(member)]
    return [kind]
