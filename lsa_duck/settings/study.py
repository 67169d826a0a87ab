"""A study: its concerns together, and the flat names by which users give and store them."""

import re
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct, structs

from lsa_duck.errors import OptionError, did_you_mean
from lsa_duck.settings.concerns import (
    Block,
    ColumnSettings,
    EngineSettings,
    FoldSettings,
    LsaSettings,
    MethodSettings,
    NetSettings,
    OutcomeSettings,
    PrioritySettings,
    ReportSettings,
    SourceSettings,
    TermSettings,
)
from lsa_duck.settings.declaration import Concern, Setting, settings_of


class Method(NamedTuple):
    title: str
    concern: type[Concern]


class Study(Struct, frozen=True):
    source: SourceSettings
    outcome: OutcomeSettings
    terms: TermSettings
    folds: FoldSettings
    choice: MethodSettings
    lsa: LsaSettings
    net: NetSettings
    priority: PrioritySettings
    report: ReportSettings
    engine: EngineSettings

    def flat(self) -> dict[str, Any]:
        """Every setting under the user's name for it."""
        return {name: value for concern in structs.astuple(self) for name, value in structs.asdict(concern).items()}

    def public(self) -> dict[str, Any]:
        """The same as plain values, and without a password or a token."""
        addresses = {"spark_master": self.engine.spark_master, "long_table": self.source.long_table}
        return msgspec.to_builtins(self.flat()) | {key: url and bare_address(url) for key, url in addresses.items()}

    def replace(self, **settings: Any) -> "Study":
        return make_study(self.flat() | settings)

    def unused(self) -> set[str]:
        """The settings that the method does not read."""
        solvers = {block.solver for block in self.priority.blocks}
        of_blocks = ["fractions"] * ("lsa" in solvers)
        of_blocks += ["l1_ratio", "penalizers", "max_iter", "tol"] * ("exact" in solvers)
        return (
            set(SETTINGS) - {setting.name for setting in settings_of(*concerns_of(self.choice.method))} - set(of_blocks)
        )


CONCERNS: dict[str, type[Concern]] = Study.__annotations__
METHODS = {
    "auto": Method("adaptive LSA", LsaSettings),  # until run/method.py has settled it
    "lsa": Method("adaptive LSA", LsaSettings),
    "coxnet": Method("the exact elastic net", NetSettings),
    "priority": Method("the priority lasso", PrioritySettings),
}
SETTINGS: dict[str, Setting] = {setting.name: setting for setting in settings_of(*CONCERNS.values())}
# What can be said of the patients on whom a stored model is judged. All else is the model's.
OF_VALIDATION: tuple[type[Concern] | str, ...] = (
    *(SourceSettings, OutcomeSettings, "formula", "cluster"),
    *("horizons", "subgroups", "thresholds", "suppress_below", EngineSettings),
)


def picked(*wanted: type[Concern] | str) -> list[Setting]:
    """The settings of these concerns, and those of these names."""
    return [one for item in wanted for one in ([SETTINGS[item]] if isinstance(item, str) else settings_of(item))]


def concerns_of(method: str) -> list[type[Concern]]:
    """All but those of the other methods."""
    others = [other.concern for name, other in METHODS.items() if other.concern != METHODS[method].concern]
    return [concern for concern in CONCERNS.values() if concern not in others]


def bare_address(text: str) -> str:
    """An address without its user, password and parameters, such as Spark Connect's token."""
    return re.sub(r"://(?:[^?;]*@)?([^\s?;]*)(?:[?;].*)?", r"://\1", text)


def make_study(settings: dict[str, Any]) -> Study:
    """Check settings from any of the three interfaces. Raises OptionError with every fault."""
    plain = msgspec.to_builtins(settings, enc_hook=_plain)
    problems = _unknown_keys(plain)
    values: dict[str, dict[str, Any]] = {name: {} for name in CONCERNS}
    for name, concern in CONCERNS.items():
        for key in filter(plain.__contains__, concern.__struct_fields__):
            try:
                values[name][key] = getattr(msgspec.convert({key: plain[key]}, concern, strict=False), key)
            except msgspec.ValidationError as error:
                problems += [] if "unknown field" in str(error) else [_invalid(error)]
    if problems:
        raise OptionError(*problems)
    study = Study(*(concern(**values[name]) for name, concern in CONCERNS.items()))  # type: ignore[arg-type]
    if conflicts := _conflicts(study):
        raise OptionError(*conflicts)
    return study


def _conflicts(study: Study) -> list[str]:
    method, terms, lsa, net, blocks = study.choice.method, study.terms, study.lsa, study.net, study.priority.blocks
    is_lsa = method == "lsa" or (method == "auto" and not study.source.long_table)
    conflicts = {
        "give both index_date and end_date, or neither": (study.outcome.index_date is None)
        != (study.outcome.end_date is None),
        "give table or query, not both": study.source.table and study.source.query,
        "give formula or covariates, not both": terms.formula and terms.covariates,
        "the Brier score needs at least two different times": net.metric == "brier" and len(set(net.times or [])) < 2,
        "the priority lasso needs blocks": method == "priority" and not blocks,
        "a block needs columns, or codes = true": any(not (block.columns or block.codes) for block in blocks),
        "only one block can have codes = true": sum(block.codes for block in blocks) > 1,
        "blocks need method 'priority'": method != "priority" and blocks,
        "full_fit, compare_exact and solver belong to method 'lsa'": method not in ("lsa", "auto")
        and (lsa.full_fit or lsa.compare_exact or lsa.solver != "active-set"),
        "penalizers, l1_ratio and times do not apply to method 'lsa'": is_lsa and net.rule_out_lsa,
        "a penalty_factor belongs to method 'coxnet'": method != "coxnet"
        and any(column.penalty_factor != 1 for column in terms.columns.values()),
    }
    return [f"Settings: {message}." for message, holds in conflicts.items() if holds]


def _invalid(error: msgspec.ValidationError) -> str:
    problem, _, key = str(error).removesuffix("`").partition(" - at `$.")
    choices = ", ".join(map(repr, SETTINGS[key].choices if key in SETTINGS else []))
    return f"Setting {key!r}: {problem}." + (f" Choose from {choices}." if choices else "")


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "__fspath__"):
        return str(value)
    raise OptionError(f"A {type(value).__name__} cannot be a setting.")


def _unknown_keys(settings: dict[str, Any]) -> list[str]:
    columns, blocks = settings.get("columns"), settings.get("blocks")
    tables: list[tuple[str, Any, Any]] = [("", settings, SETTINGS)]
    if isinstance(columns, dict):
        tables += [(f" for column {n!r}", table, ColumnSettings.__struct_fields__) for n, table in columns.items()]
    if isinstance(blocks, list):
        tables += [(" in a block", table, Block.__struct_fields__) for table in blocks]
    return [
        f"Unknown setting {key!r}{where}.{did_you_mean(key, known)}"
        for where, table, known in tables
        if isinstance(table, dict)
        for key in table
        if key not in known
    ]
