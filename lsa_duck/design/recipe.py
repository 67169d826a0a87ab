"""Learning each sample's recipe, and the SQL of a recipe's columns."""

from collections import Counter

from lsa_duck.cohort.cohort import Cohort, Sample
from lsa_duck.design.encoder import EncoderSettings
from lsa_duck.design.estimable import CONSTANT, RARE
from lsa_duck.design.terms.kinds import GIVEN_BY, terms_of
from lsa_duck.design.terms.product import product_columns
from lsa_duck.engine.base import Engine
from lsa_duck.errors import CohortError, quoted
from lsa_duck.extract.plan import too_wide
from lsa_duck.settings.concerns import MAX_COEFFICIENTS
from lsa_duck.stored.recipe import Column, Recipe, Rule


def learn_drafts(cohort: Cohort, encoder: EncoderSettings, samples: list[Sample]) -> list[Recipe]:
    """Each sample's rules and columns, before the columns' moments are known."""
    terms, drafts = terms_of(cohort), [Recipe(cohort.members(sample), {}, []) for sample in samples]
    for learn in dict.fromkeys(term.learn for term in terms.values()):
        alike = [term for term in terms.values() if term.learn is learn]
        for term, rules in zip(alike, learn(alike, cohort, samples, encoder)):
            for draft, rule in zip(drafts, rules):
                draft.rules |= {} if rule is None else {term.variable.name: rule}
    for draft in drafts:
        for names, columns in zip(cohort.terms, product_columns(cohort, terms, draft)):
            draft.columns += columns
            if not columns:
                draft.reasons[":".join(names)] = RARE if any(draft.rule(name).pooled for name in names) else CONSTANT
        draft.set_aside += draft.reasons
        if len(draft.columns) > MAX_COEFFICIENTS:
            raise CohortError(too_wide(len(draft.columns)))
        counts = Counter(draft.names)
        if clashing := {p.variable: None for c in draft.columns if counts[c.name] > 1 for p in c.parts}:
            raise CohortError(
                f"{quoted(list(clashing))} give two model columns the same name. Rename a column or level."
            )
    for sample, draft in zip(samples, drafts):
        known = {*draft.names, *map(":".join, cohort.terms)}
        if sample is None and not cohort.blocks and (absent := sorted((cohort.columns or set()) - known)):
            raise CohortError(
                f"These patients give no model column named {quoted(absent)}. Its level may be absent or pooled, or "
                "none of its values missing. Leave it out, or use the settings of the run that selected it."
            )
    return drafts


def column_sql(engine: Engine, column: Column, recipe: Recipe, inputs: dict[str, str]) -> str:
    """A column as an expression of any numeric type. `inputs` names each variable's SQL column."""
    if len(column.parts) == 1 and (part := column.parts[0]).kind == "value" and recipe.rule(part.variable) == Rule():
        return inputs[part.variable]  # A narrow integer stays narrow wherever it is kept.
    factors = (GIVEN_BY[p.kind].sql(engine, p, recipe.rule(p.variable), inputs[p.variable]) for p in column.parts)
    return f"({' * '.join(factors)})"
