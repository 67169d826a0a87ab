"""Candidates that are named as a model's columns are, such as sex[M], age:stage[II] or rcs(age, 4)', for a refit."""

import re
from dataclasses import replace
from typing import NamedTuple

from lsa_duck.errors import OptionError
from lsa_duck.extract.expressions import column
from lsa_duck.extract.formula import Formula, Knots, Terms
from lsa_duck.extract.table import Extract
from lsa_duck.stored.model import Expression
from lsa_duck.stored.recipe import MISSING_LEVEL

MAX_LENGTH = 500  # of such a name


class Part(NamedTuple):
    variable: str
    expression: Expression
    knots: Knots | None
    suffix: str  # a level in square brackets, or a spline's primes


class Selected(NamedTuple):
    right: Terms
    columns: frozenset[str] | None = None  # the only model columns, or terms, that are wanted
    factors: frozenset[str] = frozenset()
    indicated: frozenset[str] = frozenset()  # the variables whose missing values have a column


def with_selected(right: Terms, extract: Extract) -> Selected:
    """Puts the term behind each such name in its place. A column of the extract with that very name comes first."""
    known = {name.casefold() for name in extract.names}
    named = {
        term: parts
        for term in right.terms
        if len(term) == 1 and term[0].casefold() not in known and right.variables[term[0]] == column(term[0])
        if term[0] not in right.knots and (parts := _parts(term[0], extract))
    }
    if not named:
        return Selected(right)
    others = {term: tuple(extract.find(name) or name for name in term) for term in right.terms if term not in named}
    terms = others | {term: tuple(part.variable for part in parts) for term, parts in named.items()}
    every = [part for parts in named.values() for part in parts]
    variables = {new: right.variables[old] for term, spelled in others.items() for old, new in zip(term, spelled)}
    right = replace(
        right,
        variables=variables | {part.variable: part.expression for part in every},
        terms=list(dict.fromkeys(terms[term] for term in right.terms)),
        knots=right.knots | {part.variable: part.knots for part in every if part.knots},
    )
    columns = [*map(":".join, others.values())]
    columns += [":".join(part.variable + part.suffix for part in parts) for parts in named.values()]
    missing = f"[{MISSING_LEVEL}]"
    return Selected(
        right,
        frozenset(columns),
        frozenset(p.variable for p in every if p.suffix.startswith("[") and p.suffix not in (missing, "[FALSE]")),
        frozenset(part.variable for part in every if part.suffix == missing),
    )


def possible_columns(name: str) -> list[str]:
    """What such a name may read, before the extract's columns are known."""
    if not re.search(r"[\[:(]", name):
        return [name]
    return [name, *(part.partition("[")[0] for part in name.split(":")), *re.findall(r"(?<=[( ])[\w.]+", name)]


def _parts(name: str, extract: Extract) -> list[Part] | None:
    """A name or a level may hold a colon too, so a part ends at the first one that leaves it complete."""
    if len(name) > MAX_LENGTH:
        return None
    parts, pieces = [], []
    for piece in name.split(":"):
        pieces.append(piece)
        if part := _part(":".join(pieces), extract):
            parts.append(part)
            pieces = []
    return None if pieces else parts


def _part(text: str, extract: Extract) -> Part | None:
    cuts = [len(text), len(text.rstrip("'"))]
    cuts += [bracket.start() for bracket in re.finditer(r"\[", text) if text.endswith("]")]
    for cut in dict.fromkeys(cuts):
        if spelled := extract.find(text[:cut]):
            return Part(spelled, column(spelled), None, text[cut:])
        if re.fullmatch(r"\w+\(.*\)", text[:cut]) and (called := _called(text[:cut], extract)):
            return called._replace(suffix=text[cut:])
    return None


def _called(label: str, extract: Extract) -> Part | None:
    """A label has lost the backticks of its unusual names."""
    unusual = [name for name in extract.names if name in label and not re.fullmatch(r"[^\W\d][\w.]*", name)]
    names = "|".join(map(re.escape, sorted(unusual, key=len, reverse=True)))
    text = re.sub(rf'"[^"]*"|(?<![\w.`])({names})(?![\w.`])', lambda m: f"`{m[1]}`" if m[1] else m[0], label)
    try:
        right = Formula(f"Surv(0, 0) ~ {text}").terms([])
    except OptionError:
        return None
    if len(right.variables) != 1:
        return None
    ((variable, expression),) = right.variables.items()
    return Part(variable, expression, right.knots.get(variable), "")
