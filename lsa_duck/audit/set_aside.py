"""Whether each sample's own rows justify the columns that it set aside, and those that it kept."""

from typing import NamedTuple

from lsa_duck.audit.columns import set_aside_columns
from lsa_duck.audit.preprocessing import COLUMNS_AT_ONCE, members_of
from lsa_duck.audit.rendering import numbered
from lsa_duck.audit.samples import Design, Designs, Part, Product, Sample
from lsa_duck.audit.script import Script, Test
from lsa_duck.stored.recipe import UNCOMMON, Component

COPY, ABSORBED = "a copy of ", "constant within strata"
COPY_SLACK = 1e-9  # in standard deviations

Terms = list[tuple[str, ...]]


class Question(NamedTuple):
    """A column, and which of the answers of sql/audit/set_aside.sql must be 0 for it."""

    answer: str
    product: Product
    fewest: int = 0
    implied: bool = False
    slack: float = 0.0
    original: Product = ()  # the column that it is said to copy


def check_set_aside(
    script: Script, designs: Designs, samples: list[Sample], terms: Terms, forced: Terms, min_events: int
) -> None:
    places: dict[tuple[Product, Product], int] = {}
    asked, variables, held_out = [], [], {}
    for sample in samples:
        test = Test("preprocessing", sample.subject)
        if (questions := _questions(designs, sample, terms, forced, min_events)) is None:
            script.refute(test)
        if absorbed := [question.product for question in questions or [] if question.answer == ABSORBED]:
            _check_absorbed(script, designs, sample, absorbed)
        for answer, product, *limits, original in (q for q in questions or [] if q.answer != ABSORBED):
            item, j = script.item(), places.setdefault((product, original), len(places))
            held_out[item] = sample.subject.fold
            asked.append((item, j, any(part.models for part in product), *limits))
            variables += [(item, j, part.source) for part in product if part.kind in ("value", "complement")]
            script.claim(test, answer, item, j=j)
    if not asked:
        return
    ranges = []
    for start in range(0, len(places), COLUMNS_AT_ONCE):
        batch = list(places)[start : start + COLUMNS_AT_ONCE]
        products = {product: f"x{i}" for i, product in enumerate(dict.fromkeys(p for pair in batch for p in pair if p))}
        design = designs.view(samples[0].rows, Design(tuple((product, 0.0) for product in products)))
        columns = [(products[product], products.get(original)) for product, original in batch]
        ranges.append(script.table("ranges", design=design, columns=columns, places=[places[pair] for pair in batch]))
    numbers = sorted({source for *_, source in variables}) or ["event"]
    script.derive(
        "set_aside",
        ranges=script.union("all_ranges", ranges),
        questions=script.stored("questions", asked, item=int, j=int, encoded=int, fewest=int, implied=int, slack=float),
        variables=script.stored("variables", variables or [(0, 0, "")], item=int, j=int, variable=str),
        flags=script.view("flags", extract=designs.patients.extract, columns=numbers),
        members=members_of(script, designs.patients, held_out),
    )


def _check_absorbed(script: Script, designs: Designs, sample: Sample, products: list[Product]) -> None:
    design, item = designs.view(sample.rows, Design(tuple((product, 0.0) for product in products))), script.item()
    script.derive("absorbed", design=design, columns=numbered("x", products), fold=sample.subject.fold, item=item)
    for j in range(len(products)):
        script.claim(Test("preprocessing", sample.subject), "varying_strata", item, j=j)


def _questions(designs: Designs, sample: Sample, terms: Terms, forced: Terms, min_events: int) -> list[Question] | None:
    recipe, variables = sample.recipe, designs.patients.variables
    if (set_aside := set_aside_columns(recipe, terms, variables)) is None:
        return None

    def question(answer: str, parts: list[Component]) -> Question:
        made = parts[0].kind == "missing"
        implied = made or any(variables[part.variable].candidate.implied for part in parts)
        return Question(answer, designs.product(recipe, parts), max(min_events, made), implied)

    questions = [question("rare", column.parts) for column in recipe.columns if column.name not in recipe.forced]
    questions = [q for q in questions if q.fewest or any(part.models for part in q.product)]
    originals = {column.name: (designs.product(recipe, column.parts), column.sd) for column in recipe.columns}
    for name, rule in recipe.rules.items():
        if rule.levels and (name,) in terms:
            reference = Part(variables[name].column, "level", levels=(rule.levels[0],))
            originals[Component(name, "level", rule.levels[0]).name] = ((reference,), 1.0)
    for name, parts in set_aside.items():
        asked, reason = question("estimable", parts), recipe.reasons.get(name, "")
        if parts[0].kind != "missing" and {part.variable for part in parts} in map(set, forced):
            return None
        if reason == UNCOMMON:  # See sifting.py.
            continue
        if reason == ABSORBED and asked.implied:
            asked = Question(ABSORBED, asked.product)
        if reason.startswith(COPY):
            if not asked.implied or reason.removeprefix(COPY) not in originals:
                return None
            original, sd = originals[reason.removeprefix(COPY)]
            asked = Question("unlike", asked.product, slack=COPY_SLACK * sd, original=original)
        questions.append(asked)
    for name in dict.fromkeys(name for term in terms for name in term):
        settings, rule, source = variables[name].candidate.settings, recipe.rule(name), variables[name].column
        if variables[name].is_text:
            continue
        if settings.missing_indicator and settings.missing in ("median", "mean", "zero") and not rule.indicator:
            questions += [Question("varies", (Part(source, "missing"),))] * ((name,) in terms)
        if settings.winsorize and rule.low is None and name not in set_aside:
            questions.append(Question("not_flag", (Part(source, "value"),)))
    return questions
