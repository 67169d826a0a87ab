"""How far apart two stored results are. Results that differ in shape, names or levels are infinitely far."""

import numpy as np
from numpy.typing import ArrayLike

from lsa_duck.stored.recipe import Recipe, Rule


def relative(first: ArrayLike | None, second: ArrayLike | None, scale: np.ndarray | float = 0.0) -> float:
    """The largest difference, over the larger of the values and `scale`."""
    if first is None or second is None or np.shape(first) != np.shape(second):
        return 0.0 if first is None and second is None else np.inf
    sizes = np.maximum(np.maximum(np.abs(first), np.abs(second)), np.maximum(scale, 1e-300))
    return float(np.max(np.abs(np.subtract(first, second)) / sizes, initial=0.0))


def between_recipes(first: Recipe, second: Recipe) -> float:
    def shape(recipe: Recipe) -> tuple[object, ...]:
        rules = {
            n: (r.indicator, r.levels, r.other, r.pooled, sorted(r.cross_fitted or {})) for n, r in recipe.rules.items()
        }
        columns, whole = [(c.name, c.parts) for c in recipe.columns], [term.columns for term in recipe.whole_terms]
        return recipe.learned_from, columns, recipe.set_aside, recipe.rare_codes, rules, recipe.forced, whole

    if shape(first) != shape(second):
        return np.inf
    sds = dict(zip(first.names, first.sds))
    gaps = [
        relative(first.sds, second.sds),
        relative(first.means, second.means, first.sds),
        relative(first.offset_mean, second.offset_mean, 1.0),
        *(_between_rules(rule, second.rules[name], sds.get(name, 0.0)) for name, rule in first.rules.items()),
    ]
    for a, b in zip(first.whole_terms, second.whole_terms):
        units = np.array([sds.get(name, 0.0) for name in a.columns])
        gaps.append(relative(a.covariance, b.covariance, np.outer(units, units)))
    return float(np.max(gaps))


def _between_rules(first: Rule, second: Rule, sd: float) -> float:
    gaps = [relative(getattr(first, name), getattr(second, name), sd) for name in ("fill", "low", "high", "knots")]
    encodings = [
        [rule.encoding or {}, *(inner for _, inner in sorted((rule.cross_fitted or {}).items()))]
        for rule in (first, second)
    ]
    gaps += [abs(a.get(level, 0.0) - b.get(level, 0.0)) for a, b in zip(*encodings) for level in a.keys() | b.keys()]
    return float(np.max([*gaps, relative(first.penalty, second.penalty)]))
