"""Putting new patients' numbers into a model's levels, where those are ranges such as <=20, 20-50 and >50."""

import math
import re
from dataclasses import dataclass
from itertools import pairwise

from msgspec import structs

from lsa_duck.errors import OptionError, did_you_mean
from lsa_duck.extract.expressions import column, requests, with_codes
from lsa_duck.extract.strata import stratum_levels
from lsa_duck.stored.model import Expression, Model, level_digest
from lsa_duck.stored.recipe import MISSING_LEVEL

_NUMBER = r"([-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf))"


@dataclass
class Band:
    """Whether it holds an end is None while its label does not say."""

    label: str
    low: float
    high: float
    holds_low: bool | None = None
    holds_high: bool | None = None

    @property
    def limits(self) -> list[tuple[str, float]]:
        signs = ">" if self.holds_low is False else ">=", "<" if self.holds_high is False else "<="
        return [(sign, end) for sign, end in zip(signs, (self.low, self.high)) if math.isfinite(end)]


def with_bands(model: Model, names: list[str]) -> tuple[Model, list[str]]:
    """The model reading these columns as numbers, and a notice of each one's rule."""
    known, codes, notices = _levels(model) if names else {}, {}, []
    for name in dict.fromkeys(names):
        if (spelled := next((factor for factor in known if factor.casefold() == name.casefold()), None)) is None:
            nearest = did_you_mean(name, known) or " Leave it out of --bands."
            raise OptionError(f"--bands names {name!r}, which is not a factor of the model.{nearest}")
        bands = _bands(spelled, known[spelled])
        codes[spelled] = _expression(spelled, bands)
        rules = (" and ".join(f"{sign} {end:.15g}" for sign, end in band.limits) for band in bands)
        notices.append(f"{spelled!r} was read as a number, and put in the model's ranges: {'; '.join(rules)}.")
    return _reading(model, codes) if codes else model, notices


def _reading(model: Model, codes: dict[str, Expression]) -> Model:
    inputs = {
        name: structs.replace(
            source,
            expression=with_codes(source.expression, "number" if source.kind in ("flag", "number") else "code", codes),
        )
        for name, source in model.inputs.items()
    }
    strata = model.strata and structs.replace(
        model.strata, expression=with_codes(model.strata.expression, "code", codes)
    )
    return structs.replace(
        model,
        inputs=inputs,
        offset=model.offset and with_codes(model.offset, "number", codes),
        strata=strata,
        competing=model.competing and _reading(model.competing, codes),
    )


def _levels(model: Model) -> dict[str, set[str] | None]:
    """By column, all the levels that training saw, or None if the model does not spell them all."""
    found: dict[str, set[str] | None] = {}
    for name, source in model.inputs.items():
        read = [request.name for request in requests(source.expression, "code")]
        if source.kind in ("factor", "encoded") and source.expression in (column(read[0]), ["factor", column(read[0])]):
            rules = [cause.preprocessing.rule(name) for cause in model.causes]
            levels = {MISSING_LEVEL, *(level for rule in rules for level in rule.levels or rule.encoding or [])}
            seen = model.seen_levels.get(name)
            spelt = set(seen) <= set(map(level_digest, levels)) if seen else not any(rule.pooled for rule in rules)
            found[read[0]] = levels - {MISSING_LEVEL} if spelt else None
    if model.strata:
        found |= {n: set(levels) for n, levels in stratum_levels(model.strata.expression, model.strata.labels).items()}
    return found


def _bands(name: str, levels: set[str] | None) -> list[Band]:
    def refusal(fault: str) -> OptionError:
        return OptionError(f"--bands cannot cut {name!r}: {fault}. Write it in the extract as the training data did.")

    if levels is None:
        raise refusal("the model pooled some of its levels, so their ranges are unknown")
    bands = sorted(filter(None, map(_band, levels)), key=lambda band: (band.low, band.high))
    if len(bands) < max(len(levels), 2) or all(band.low == band.high for band in bands):
        raise refusal("its levels are not all ranges, such as <20, 20-50, (50,80] or 80+")
    for below, above in pairwise(bands):
        if below.high > above.low or (below.high == above.low and below.holds_high and above.holds_low):
            raise refusal("two of its ranges overlap")
        if below.high == above.low:
            if below.holds_high is None and above.holds_low is None:
                raise refusal("two of its ranges share an end, and neither says which of them holds it")
            below.holds_high = not above.holds_low if below.holds_high is None else below.holds_high
            above.holds_low = not below.holds_high if above.holds_low is None else above.holds_low
        elif above.low - below.high == 1 and above.low % 1 == 0 and False not in (below.holds_high, above.holds_low):
            below.high, below.holds_high = above.low, False  # An age of 44.5 is in 18-44.
    return bands


def _band(label: str) -> Band | None:
    text = re.sub(r"\s", "", label.lower()).replace("≤", "<=").replace("≥", ">=").replace("−", "-")
    band = None
    if match := re.fullmatch(rf"([(\[]){_NUMBER},{_NUMBER}([)\]])", text):
        band = Band(label, float(match[2]), float(match[3]), match[1] == "[", match[4] == "]")
    elif match := re.fullmatch(rf"{_NUMBER}(?:-|–|—|to){_NUMBER}", text):
        band = Band(label, float(match[1]), float(match[2]))
    elif match := re.fullmatch(rf"<(=?){_NUMBER}", text):
        band = Band(label, -math.inf, float(match[2]), None, bool(match[1]))
    elif match := re.fullmatch(rf">(=?){_NUMBER}", text):
        band = Band(label, float(match[2]), math.inf, bool(match[1]))
    elif match := re.fullmatch(rf"{_NUMBER}(\+?)", text):
        band = Band(label, float(match[1]), math.inf if match[2] else float(match[1]), True, True)
    return band if band and band.low <= band.high and band.limits else None


def _expression(name: str, bands: list[Band]) -> Expression:
    """A number in no range is its own label, which the model never saw."""
    expression: Expression = ["banded"]
    for band in bands:
        within = ["and", *([sign, column(name), ["number", end]] for sign, end in band.limits)]
        expression += [within, ["text", band.label]]
    return [*expression, ["factor", ["+", ["number", 0.0], column(name)]]]
