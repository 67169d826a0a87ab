"""Which columns of the extract play which part in the study."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from msgspec import structs

from lsa_duck.errors import OptionError, did_you_mean, quoted
from lsa_duck.extract.blocks import Term, block_terms
from lsa_duck.extract.clashes import grouping_problems, role_problems
from lsa_duck.extract.expressions import column, read_by, renamed, requests
from lsa_duck.extract.fields import Reading
from lsa_duck.extract.forced import forced_terms
from lsa_duck.extract.formula import Formula, Knots, Terms
from lsa_duck.extract.roles import ROLES, roles_of, uncensored
from lsa_duck.extract.selected import possible_columns, with_selected
from lsa_duck.extract.table import Extract, Wanted
from lsa_duck.settings.concerns import MAX_COEFFICIENTS, ColumnSettings, TermSettings
from lsa_duck.settings.study import Study
from lsa_duck.stored.model import Expression, Input

__all__ = ["ROLES", "Candidate", "Plan", "make_plan", "plan_outcomes", "too_wide", "wanted_by"]

_EVERY_OTHER = "(every other column)"  # stands for the dot of a formula


@dataclass(frozen=True)
class Candidate:
    name: str
    expression: Expression
    reading: Reading
    settings: ColumnSettings  # with the study's defaults filled in
    implied: bool = False  # a candidate as one of all the other columns, and not by name
    vouched: bool = False
    knots: Knots | None = None  # if it is a spline of its expression
    is_flag: bool = False  # whether a fitted model holds it to 0 and 1


@dataclass(frozen=True)
class Plan:
    roles: dict[str, Expression]
    candidates: list[Candidate]
    terms: list[Term]
    blocks: dict[str, list[Term]]  # of the priority lasso
    problems: list[str]
    forced: frozenset[Term] = frozenset()
    subgroups: dict[str, Expression] = field(default_factory=dict)
    test_where: Expression | None = None  # 1 in the rows that are held out
    columns: frozenset[str] | None = None  # see extract/selected.py
    scored: bool = False  # whether these patients are only scored by a model, and never fitted to
    vouched: frozenset[str] = frozenset()

    def describe(self, role: str) -> str:
        """The columns behind a role, for a message."""
        names = dict.fromkeys(repr(request.name) for request in requests(uncensored(self.roles[role]), "number"))
        return (" and " if role == "stratum" else " to ").join(names)


def wanted_by(study: Study) -> Wanted:
    outcome, terms, condition = study.outcome, study.terms, _condition(study, None)
    beside = [*outcome.strata, *study.report.subgroups, *(read_by(condition) if condition else ())]
    excluded = list(terms.exclude)
    if terms.formula:
        formula = Formula(terms.formula)
        header, right = formula.outcome_names(), formula.terms([_EVERY_OTHER]) if study.source.long_table else None
        read = read_by(*right.variables.values(), *filter(None, [right.offset])) if right else set()
        named, takes_all = sorted(read - {_EVERY_OTHER}), _EVERY_OTHER in read
        beside += read_by(*formula.strata.values())
        excluded += right.removed if right else ()
    else:
        times = [outcome.index_date, outcome.end_date] if outcome.index_date and outcome.end_date else [outcome.time]
        header = [*times, outcome.event]
        named = terms.covariates or [name for block in study.priority.blocks for name in block.columns]
        takes_all = not named
    beside += (read for name in named for read in possible_columns(name))
    if not (takes_all or any(block.codes for block in study.priority.blocks)):
        return Wanted(header, beside)
    beside += [*terms.keep, *terms.columns, *terms.numbers, *terms.factors, *terms.encode, *header]
    beside += (name for block in study.priority.blocks for name in block.columns)
    beside += (
        name for role in ("entry", "weights", "offset", "cluster", "fold_column") if (name := study.flat()[role])
    )
    return Wanted(header, columns=beside, excluded=excluded)


class _Names:
    """Spells names as the extract does, and remembers those that it lacks."""

    def __init__(self, extract: Extract) -> None:
        left_out = extract.codes.excluded if extract.codes else ()
        self._spellings = {name.casefold(): name for name in [*left_out, *extract.names]}
        self.unknown: list[str] = []

    def __call__(self, name: str) -> str:
        if (spelled := self._spellings.get(name.casefold())) is None and name not in self.unknown:
            self.unknown.append(name)
        return spelled or name


def make_plan(extract: Extract, study: Study, *, encode_all: bool = False) -> Plan:
    """The plan keeps its faults, to be listed with those of the data. Only one that is too wide is refused here."""
    find, settings = _Names(extract), study.terms
    formula = Formula(settings.formula) if settings.formula else None
    roles = {role: renamed(expression, find) for role, expression in roles_of(extract, study, formula).items()}
    excluded = {extract.find(name) or name for name in settings.exclude}
    condition, subgroups = _condition(study, extract), _subgroups(study, find)
    # What parts the hold-out from the others takes values there that training never saw.
    parting = read_by(condition) - set(map(extract.find, settings.keep)) if condition else set()
    right = _right_side(extract, study, formula, read_by(*roles.values()) | excluded | parting, find)
    right, columns, factors, indicated = with_selected(right, extract)
    if right.offset:
        offset = renamed(right.offset, find)
        roles["shift"] = ["+", roles["shift"], offset] if "shift" in roles else offset
    for name in right.removed:
        find(name)

    def name_of(label: str) -> str:
        is_derived = label in right.knots or right.variables.get(label, ["column"])[0] != "column"
        return label if is_derived else find(label)

    variables = {name_of(label): renamed(expression, find) for label, expression in right.variables.items()}
    left_out = set(map(name_of, settings.exclude)) | right.implied & read_by(*roles.values())
    if not right.implied:  # Beside a dot, `cost` may be excluded in favour of log(cost).
        left_out |= {name for name, expression in variables.items() if read_by(expression) & excluded}
    terms = [term for labels in right.terms if not left_out.intersection(term := tuple(map(name_of, labels)))]
    if len(terms) > MAX_COEFFICIENTS:
        raise OptionError(too_wide(len(terms)))
    used = {name for term in terms for name in term}
    forced, keep_problems = forced_terms(settings.keep, terms, variables, extract.names)
    implied = right.implied - {name for term in forced for name in term}

    declared = {name_of(name): column_settings for name, column_settings in settings.columns.items()}
    declared |= {n: structs.replace(declared.get(n, ColumnSettings()), missing_indicator=True) for n in indicated}
    encoded = list(right.variables) if encode_all else settings.encode
    typed = {"number": settings.numbers, "factor": [*settings.factors, *factors], "encoded": encoded}
    types = {name_of(name): type_ for type_, names in typed.items() for name in names}
    types |= dict.fromkeys(right.knots, "number")
    as_rows = extract.codes.as_rows if extract.codes else []
    spelled = {name.casefold(): name for name in (as_rows if settings.vouch else ())}
    vouched = {extract.find(name) or spelled.get(name.casefold(), name) for name in settings.vouch}
    candidates = [
        replace(
            _candidate(name, expression, declared.get(name, ColumnSettings()), types.get(name), settings),
            implied=name in implied,
            knots=right.knots.get(name),
            vouched=name in vouched or read_by(expression) <= vouched,
        )
        for name, expression in variables.items()
        if name in used
    ]
    passed_over, codes = left_out | set(find.unknown), extract.long_columns.keys()
    blocks, block_problems = block_terms(study.priority.blocks, terms, variables, passed_over, codes, bool(as_rows))
    problems = _unknown_problems(find, study, extract) + grouping_problems(roles, subgroups, condition)
    problems += [
        f"--vouch names {name!r}, which is not a candidate."
        + did_you_mean(name, (known for known in [*extract.names, *variables] if known not in extract.rare))
        for name in sorted(vouched - {*extract.names, *variables, *spelled.values()})
    ]
    if not (candidates or as_rows):
        problems.append("There are no candidates. Name some, or add columns to the extract.")
    if formula and as_rows and any(_EVERY_OTHER in t and len(t) > 1 for t in formula.terms([_EVERY_OTHER]).terms):
        problems.append(
            f"The formula's dot stands for {len(as_rows):,} codes, which are too many for a product. Add the dot by "
            "itself, and name the codes of each interaction."
        )
    problems += role_problems(roles, {c.name: c.expression for c in candidates}, terms) + block_problems + keep_problems
    return Plan(
        roles, candidates, terms, blocks, problems, forced, subgroups, condition, columns, vouched=frozenset(vouched)
    )


def plan_outcomes(extract: Extract, study: Study, inputs: Mapping[str, Input], given: Mapping[str, Expression]) -> Plan:
    """For new patients: the study's outcome, the `given` roles in place of its own, and a model's `inputs`."""
    find, formula = _Names(extract), Formula(study.terms.formula) if study.terms.formula else None
    stated = roles_of(extract, study, formula) | dict(given)
    roles = {role: renamed(expression, find) for role, expression in stated.items() if role != "label"}
    candidates = [
        Candidate(
            name,
            renamed(source.expression, find),
            "code" if source.kind in ("factor", "encoded") else "number",
            ColumnSettings(type=None if source.kind == "flag" else source.kind, missing=source.missing),  # type: ignore[arg-type]
            is_flag=source.kind == "flag",
        )
        for name, source in inputs.items()
    ]
    subgroups = _subgroups(study, find)
    problems = _unknown_problems(find, study, extract) + grouping_problems(roles, subgroups, None)
    return Plan(roles, candidates, [(name,) for name in inputs], {}, problems, subgroups=subgroups, scored=True)


def too_wide(count: int) -> str:
    return (
        f"The model would have {count:,} coefficients; the limit is {MAX_COEFFICIENTS:,}. Narrow the candidates "
        "with --covariates or --exclude, pool levels with --pool-below, or give a large factor to --encode."
    )


def _right_side(extract: Extract, study: Study, formula: Formula | None, taken: set[str], find: _Names) -> Terms:
    others = [name for name in extract.names if name not in taken and name not in extract.in_index]
    of_codes = any(block.codes for block in study.priority.blocks)
    if formula:
        right = formula.terms(others)
    else:
        in_blocks = {find(name) for block in study.priority.blocks for name in block.columns}
        named = [extract.find(name) or name for name in study.terms.covariates or []]
        named = named or [name for name in extract.names if name in in_blocks]
        implied = [] if named or of_codes else others
        variables = {name: column(name) for name in named or implied}
        right = Terms(variables, [(name,) for name in variables], None, frozenset(implied))
    if not of_codes:
        return right
    used = {name.casefold() for name in [*read_by(*right.variables.values()), *right.removed]}
    codes = [name for name in others if name in extract.long_columns and name.casefold() not in used]
    return replace(
        right,
        variables=right.variables | {name: column(name) for name in codes},
        terms=right.terms + [(name,) for name in codes],
        implied=right.implied.union(codes),
    )


def _condition(study: Study, extract: Extract | None) -> Expression | None:
    if study.folds.test_where is None:
        return None
    from lsa_duck.extract.condition import parse_condition

    if extract is None:
        return parse_condition(study.folds.test_where)
    dates = {name.casefold() for name, type_ in zip(extract.names, extract.types) if type_ == "date"}
    return renamed(parse_condition(study.folds.test_where, dates), lambda name: extract.find(name) or name)


def _subgroups(study: Study, find: _Names) -> dict[str, Expression]:
    return {name: ["factor", column(name)] for name in map(find, study.report.subgroups)}


def _unknown_problems(find: _Names, study: Study, extract: Extract) -> list[str]:
    return [
        f"The extract has no column {name!r}."
        + (did_you_mean(name, extract.nameable) or _options(name, study, extract))
        for name in find.unknown
    ]


def _candidate(
    name: str, expression: Expression, given: ColumnSettings, declared: str | None, defaults: TermSettings
) -> Candidate:
    type_ = given.type or declared or ("factor" if given.reference is not None else None)
    settings = ColumnSettings(
        type=type_,  # type: ignore[arg-type]
        reference=None if given.reference is None else str(given.reference),
        missing=None if type_ == "encoded" else given.missing or defaults.missing,
        missing_indicator=defaults.missing_indicators if given.missing_indicator is None else given.missing_indicator,
        winsorize=defaults.winsorize if given.winsorize is None else given.winsorize,
        pool_below=defaults.pool_below if given.pool_below is None else given.pool_below,
        penalty_factor=given.penalty_factor,
    )
    if type_ in ("factor", "encoded") and expression[0] != "factor":
        expression = ["factor", expression]
    return Candidate(name, expression, "number" if type_ == "number" else "auto", settings)


def _options(name: str, study: Study, extract: Extract) -> str:
    option = {study.outcome.time: "--time", study.outcome.event: "--event"}.get(name)
    remedy = f" Name the right one with {option}." if option and not study.terms.formula else ""
    return f"{remedy} Its columns are {quoted(extract.nameable)}."
