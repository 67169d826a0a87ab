"""The settings of a study. The command line, study.toml and the Python API all fill this one structure."""

import re
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from lsa_duck.errors import OptionError, did_you_mean

MAX_COEFFICIENTS = 1000
MAX_FOLDS = 50
DEFAULT_ID = "patient_id"

Ties = Literal["efron", "breslow"]
Imputation = Literal["median", "mean", "zero"]
Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[float, Meta(gt=0, le=1e300)]
NonNegative = Annotated[float, Meta(ge=0, le=1e300)]
Share = Annotated[float, Meta(ge=0, le=1)]
Tail = Annotated[float, Meta(ge=0, lt=0.5)]
Folds = Annotated[int, Meta(ge=2, le=MAX_FOLDS)]
Grid = Meta(min_length=1, max_length=1000)


class ColumnSettings(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One column's table in study.toml. What is unset follows the study."""

    type: Literal["number", "factor", "encoded"] | None = None
    reference: str | int | None = None
    missing: Imputation | Literal["drop"] | None = None
    missing_indicator: bool | None = None
    winsorize: Tail | None = None
    pool_below: Count | None = None
    penalty_factor: NonNegative = 1.0


class Block(Struct, frozen=True, forbid_unknown_fields=True):
    """A group of candidates of the priority lasso."""

    name: str
    columns: Annotated[list[str], Meta(min_length=1)]
    solver: Literal["exact", "lsa"] = "exact"
    max_coef: Count | None = None


class Study(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """Every setting of a run. docs/study.md describes each."""

    # The source
    table: str | None = None
    query: str | None = None
    encoding: str = "utf-8"
    decimal: Literal[".", ","] | None = None
    date_format: str | None = None
    long_table: str | None = None
    long_columns: Annotated[list[str], Meta(min_length=3, max_length=3)] | None = None
    # The outcome
    id: str | None = None
    time: str = "time"
    entry: str | None = None
    index_date: str | None = None
    end_date: str | None = None
    event: str = "event"
    event_value: str | int | float | bool | None = None
    weights: str | None = None
    offset: str | None = None
    # The candidates
    formula: str | None = None
    covariates: list[str] | None = None
    exclude: list[str] = []
    factors: list[str] = []
    numbers: list[str] = []
    encode: list[str] = []
    columns: dict[str, ColumnSettings] = {}
    # Preprocessing, learned within each training fold
    standardize: bool = True
    missing: Imputation | Literal["drop"] | None = None
    missing_indicators: bool = False
    winsorize: Tail = 0.0
    min_events: Count = 0
    pool_below: Count = 5
    encoder_penalty: Positive | Literal["cv"] = "cv"
    # Folds
    folds: Folds = 5
    seed: int = 1
    fold_column: str | None = None
    stratified: bool = True
    # The method
    method: Literal["lsa", "coxnet", "priority"] = "lsa"
    ties: Ties = "efron"
    select: Literal["min", "1se"] = "min"
    # Adaptive LSA
    fractions: Annotated[list[Share], Grid] | None = None
    solver: Literal["active-set", "glmnet"] = "active-set"
    full_fit: str | None = None
    compare_exact: bool = False
    # The elastic net, and exact blocks of the priority lasso
    l1_ratio: Share = 1.0
    penalizers: Annotated[list[NonNegative], Grid] | None = None
    n_penalizers: Annotated[int, Meta(ge=1, le=1000)] = 50
    eps: Annotated[float, Meta(gt=0, lt=1)] = 1e-3
    metric: Literal["concordance", "brier", "deviance"] = "concordance"
    times: Annotated[list[NonNegative], Meta(min_length=2, max_length=100)] | None = None
    max_iter: Annotated[int, Meta(ge=1)] = 1000
    tol: Positive = 1e-7
    # The priority lasso
    blocks: list[Block] = []
    block1_penalization: bool = True
    grouped: bool = True
    shared_offsets: bool = False
    cvoffset: bool = False
    cvoffset_folds: Folds = 10
    adaptive_order: bool = False
    # The report
    audit: Literal["certificate", "full"] = "certificate"
    horizons: Annotated[list[NonNegative], Meta(min_length=1, max_length=20)] | None = None
    suppress_below: Count = 11
    export_r: bool = False
    # The engine
    engine: Literal["duckdb", "spark"] = "duckdb"
    spark_master: str | None = None
    memory_limit: str | None = None
    threads: Annotated[int, Meta(ge=1, le=1024)] | None = None
    debug_sql: str | None = None

    def __post_init__(self) -> None:
        conflicts = {
            "give both index_date and end_date, or neither": (self.index_date is None) != (self.end_date is None),
            "give table or query, not both": self.table and self.query,
            "give formula or covariates, not both": self.formula and self.covariates,
            "the Brier score needs at least two different times": self.metric == "brier"
            and len(set(self.times or [])) < 2,
            "the priority lasso needs blocks": self.method == "priority" and not self.blocks,
            "blocks need method 'priority'": self.method != "priority" and self.blocks,
            "full_fit, compare_exact and solver belong to method 'lsa'": self.method != "lsa"
            and (self.full_fit or self.compare_exact or self.solver != "active-set"),
            "penalizers, l1_ratio and times do not apply to method 'lsa'": self.method == "lsa"
            and (self.penalizers or self.l1_ratio != 1 or self.times),
            "a penalty_factor belongs to method 'coxnet'": self.method != "coxnet"
            and any(column.penalty_factor != 1 for column in self.columns.values()),
        }
        if found := [message for message, holds in conflicts.items() if holds]:
            raise ValueError("; ".join(found))

    def without_secrets(self) -> "Study":
        master, long_table = (text and bare_address(text) for text in (self.spark_master, self.long_table))
        return msgspec.structs.replace(self, spark_master=master, long_table=long_table)


def bare_address(text: str) -> str:
    """An address without its user, password and parameters, such as Spark Connect's token."""
    return re.sub(r"://(?:[^?;]*@)?([^\s?;]*)(?:[?;].*)?", r"://\1", text)


def make_study(settings: dict[str, Any]) -> Study:
    """Check settings from any of the three interfaces."""
    plain = msgspec.to_builtins(settings, enc_hook=_plain)
    if unknown := _unknown_keys(plain):
        raise OptionError(*unknown)
    try:
        return msgspec.convert(plain, Study, strict=False)
    except msgspec.ValidationError as error:
        problem, _, key = str(error).partition(" - at `$.")
        choices = re.findall(r"Literal\[([^]]*)\]", str(Study.__annotations__.get(key.rstrip("`"))))
        where = f"Setting {key.rstrip('`')!r}" if key else "Settings"
        raise OptionError(f"{where}: {problem}." + (f" Choose from {', '.join(choices)}." if choices else "")) from None


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "__fspath__"):
        return str(value)
    raise OptionError(f"A {type(value).__name__} cannot be a setting.")


def _unknown_keys(settings: dict[str, Any]) -> list[str]:
    columns, blocks = settings.get("columns"), settings.get("blocks")
    tables: list[tuple[str, Any, type[Struct]]] = [("", settings, Study)]
    if isinstance(columns, dict):
        tables += [(f" for column {name!r}", table, ColumnSettings) for name, table in columns.items()]
    if isinstance(blocks, list):
        tables += [(" in a block", table, Block) for table in blocks]
    return [
        f"Unknown setting {key!r}{where}.{did_you_mean(key, kind.__struct_fields__)}"
        for where, table, kind in tables
        if isinstance(table, dict)
        for key in table
        if key not in kind.__struct_fields__
    ]
