"""Every setting, declared once with its type, default and help. A class's docstring heads its table in the manual."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from lsa_duck.settings.declaration import About, Concern

MAX_COEFFICIENTS = 1000
MAX_CODES = 1_000_000  # in a long table
MAX_COMMON_CODES = 50_000  # that pass min_prevalence
MAX_SELECTED_CODES = 5_000
MAX_FOLDS = 50
DEFAULT_ID = "patient_id"

Ties = Literal["efron", "breslow"]
Missing = Literal["median", "mean", "zero", "drop"]
Code = str | int | float | bool
Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[float, Meta(gt=0, le=1e300)]
NonNegative = Annotated[float, Meta(ge=0, le=1e300)]
Share = Annotated[float, Meta(ge=0, le=1)]
Tail = Annotated[float, Meta(ge=0, lt=0.5)]
FoldCount = Annotated[int, Meta(ge=2, le=MAX_FOLDS)]
Grid = Meta(min_length=1, max_length=1000)


class SourceSettings(Concern, frozen=True):
    """Source"""

    table: Annotated[str | None, About("A table of a DuckDB file, a database URL or Spark's catalog.", "NAME")] = None
    query: Annotated[str | None, About("A select on a DuckDB file, in place of a table.", "SQL")] = None
    encoding: Annotated[str, About("Of the extract's text.", "NAME")] = "utf-8"
    decimal: Annotated[Literal[".", ","] | None, About("The decimal mark, where the file leaves it in doubt.")] = None
    date_format: Annotated[str | None, About("Such as %d/%m/%Y, where the dates are in doubt.", "FORMAT")] = None
    long_table: Annotated[str | None, About("Covariates as (person, covariate, value) rows.", "PATH")] = None
    long_columns: Annotated[
        Annotated[list[str], Meta(min_length=2, max_length=3)] | None,
        About("The names of those columns. The value may be left out.", unset="OHDSI's"),
    ] = None
    labels: Annotated[str | None, About("A table of two columns: the codes, and their names.", "FILE")] = None
    absent: Annotated[
        Literal["zero", "missing"] | None,
        About("What it means that a long table has no row for a covariate whose values are not just 0 and 1."),
    ] = None
    id: Annotated[
        str | None, About("The patient's id. Without one, each row is a patient.", "COLUMN", "patient_id, if present")
    ] = None


class OutcomeSettings(Concern, frozen=True):
    """Outcome"""

    time: Annotated[str, About("The length of follow-up.", "COLUMN")] = "time"
    index_date: Annotated[str | None, About("With an end date, in place of time: the days between.", "COLUMN")] = None
    end_date: Annotated[str | None, About("The date of the event or of censoring.", "COLUMN")] = None
    time_unit: Annotated[str | None, About("Printed wherever a time is.", "WORD", "days, if from dates")] = None
    entry: Annotated[str | None, About("The start of each row's interval. Only then may an id repeat.", "COLUMN")] = (
        None
    )
    event: Annotated[str, About("0/1 or boolean.", "COLUMN")] = "event"
    event_value: Annotated[
        Code | None,
        About("The value that marks an event in any other coding, such as 2, or 0 for ADaM's CNSR.", "V"),
    ] = None
    competing: Annotated[
        list[Code] | Code | None,
        About("The values that mark a competing event, or none. Required when the event has three or more values."),
    ] = None
    censor_at: Annotated[Positive | None, About("Follow-up ends here: later events are censored.", "T")] = None
    strata: Annotated[list[str], About("Each combination of these columns has a baseline hazard of its own.")] = []
    weights: Annotated[str | None, About("Positive case weights.", "COLUMN")] = None
    offset: Annotated[str | None, About("An offset of the linear predictor.", "COLUMN")] = None
    missing_outcome: Annotated[
        Literal["drop"] | None,
        About("Drop the rows that lack an outcome, id, weight, offset, cluster or fold.", unset="refuse"),
    ] = None
    ties: Annotated[Ties, About("For every fit, every score and the baseline hazard.")] = "efron"

    @property
    def unit(self) -> str | None:
        return self.time_unit or ("days" if self.index_date else None)


class ColumnSettings(Concern, frozen=True, omit_defaults=True):
    """One column"""

    type: Annotated[Literal["number", "factor", "encoded"] | None, About("What the column holds.")] = None
    reference: Annotated[str | int | None, About("A factor's reference level.", unset="its first")] = None
    missing: Annotated[Missing | None, About("What to do with its missing values.", unset="the study's")] = None
    missing_indicator: Annotated[bool | None, About("Add a flag where it is imputed.", unset="the study's")] = None
    winsorize: Annotated[Tail | None, About("The share held in at each end.", unset="the study's")] = None
    pool_below: Annotated[Count | None, About("Pool its levels with fewer events.", unset="the study's")] = None
    penalty_factor: Annotated[NonNegative, About("For coxnet: a multiple of the penalty; 0 forces it in.")] = 1.0


class TermSettings(Concern, frozen=True):
    """Candidates and their preprocessing"""

    formula: Annotated[
        str | None,
        About("Such as 'Surv(time, status == 2) ~ age * sex + log(cost)', for the outcome and candidates.", "TEXT"),
    ] = None
    covariates: Annotated[list[str] | None, About("The candidates.", unset="every other column")] = None
    exclude: Annotated[list[str], About("Columns that are not candidates.")] = []
    keep: Annotated[list[str], About("Candidates that are forced in, without a penalty.")] = []
    whole_factors: Annotated[bool, About("Select each factor whole, and not level by level.")] = False
    factors: Annotated[list[str], About("Columns of codes, with up to 2,000 levels each.", unset="those of text")] = []
    numbers: Annotated[list[str], About("Columns that are numbers, whatever they look like.")] = []
    encode: Annotated[list[str], About("Factors to replace by their levels' penalised log hazard ratios.")] = []
    vouch: Annotated[
        list[str], About("Candidates that you know were measured at baseline, and whose extreme values are real.")
    ] = []
    columns: Annotated[dict[str, ColumnSettings], About("A table [columns.NAME] of one column's own settings.")] = {}
    missing: Annotated[
        Missing | None, About("What to do with missing values. Dropping covers the outcome too.", unset="refuse")
    ] = None
    max_dropped: Annotated[Share, About("Refuse to drop more than this share of the rows.", "SHARE")] = 1.0
    missing_indicators: Annotated[bool, About("Add a flag for each imputed column.")] = False
    winsorize: Annotated[Tail, About("Hold numbers within this quantile and its opposite, such as 0.01.", "SHARE")] = (
        0.0
    )
    min_events: Annotated[Count, About("Set aside flags with fewer events on either side.", "N")] = 0
    min_prevalence: Annotated[
        Share, About("Set aside a long table's codes that a smaller share of a training sample have.", "SHARE")
    ] = 0.001
    pool_below: Annotated[Count, About("Pool a factor's levels that have fewer events.", "N")] = 5
    standardize: Annotated[bool, About("Penalise columns on the scale of their standard deviation.")] = True
    encoder_penalty: Annotated[Positive | Literal["cv"], About("Of encoded factors.")] = "cv"


class FoldSettings(Concern, frozen=True):
    """Folds"""

    folds: Annotated[FoldCount, About(f"From 2 to {MAX_FOLDS}.", "K")] = 5
    seed: Annotated[int, About("Of the order in which patients are dealt.", "N")] = 1
    fold_column: Annotated[str | None, About("Your own folds, numbered in the order of their labels.", "COLUMN")] = None
    cluster: Annotated[str | None, About("Patients who share this value share a fold.", "COLUMN")] = None
    stratified: Annotated[bool, About("Balance events across folds. For a stratified model, see strata.")] = True
    test_where: Annotated[
        str | None,
        About("Such as 'index_year >= 2020': a hold-out that no fit, preprocessing rule or choice sees.", "CONDITION"),
    ] = None


class MethodSettings(Concern, frozen=True):
    """Method"""

    method: Annotated[
        Literal["auto", "lsa", "coxnet", "priority"],
        About("How to select. auto is lsa, or the lasso for codes that lsa cannot fit."),
    ] = "auto"
    select: Annotated[
        Literal["min", "1se"], About("The best penalty, or the strongest within a standard error of it.")
    ] = "min"


class LsaSettings(Concern, frozen=True):
    """Adaptive LSA"""

    fractions: Annotated[
        Annotated[list[Share], Grid] | None, About("The grid, to which 0 is added.", unset="100 from 1 to 1e-6")
    ] = None
    solver: Annotated[
        Literal["active-set", "glmnet"], About("What solves the lasso. glmnet needs the extra of that name.")
    ] = "active-set"
    full_fit: Annotated[str | None, About("Your accepted fit to all patients, from R or SAS.", "PATH")] = None
    compare_exact: Annotated[bool, About("Also fit the exact penalised likelihood at the selected fraction.")] = False


class NetSettings(Concern, frozen=True):
    """Elastic net"""

    l1_ratio: Annotated[Share, About("1 is the lasso and 0 is ridge. Exact blocks follow it too.")] = 1.0
    penalizers: Annotated[Annotated[list[NonNegative], Grid] | None, About("Your own grid, for exact blocks too.")] = (
        None
    )
    n_penalizers: Annotated[
        Annotated[int, Meta(ge=1, le=1000)] | None,
        About("The length of the automatic grid.", "N", "50; 40 if no method is named"),
    ] = None
    eps: Annotated[float, Meta(gt=0, lt=1), About("Its smallest value over its largest.")] = 1e-3
    metric: Annotated[
        Literal["concordance", "brier", "deviance"] | None,
        About("What scores a fold.", unset="concordance; deviance if no method is named"),
    ] = None
    times: Annotated[
        Annotated[list[NonNegative], Meta(min_length=2, max_length=100)] | None,
        About("Two or more times, over which the Brier score is integrated."),
    ] = None
    max_iter: Annotated[int, Meta(ge=1), About("Passes allowed at each penalizer, in exact blocks too.", "N")] = 1000
    tol: Annotated[
        Positive | None,
        About(
            "On standardised coefficients, in exact blocks too. If given, all along a path over codes.", unset="1e-7"
        ),
    ] = None

    @property
    def rule_out_lsa(self) -> bool:
        return bool(self.penalizers or self.l1_ratio != 1 or self.times)

    @property
    def grid_length(self) -> int:
        return self.n_penalizers or 50

    @property
    def tolerance(self) -> float:
        return self.tol or 1e-7


class Block(Struct, frozen=True, forbid_unknown_fields=True):
    """A group of candidates of the priority lasso."""

    name: str
    columns: list[str] = []
    solver: Literal["exact", "lsa"] = "exact"
    max_coef: Count | None = None
    codes: bool = False  # whether it has all those codes of the long table that no block names


class PrioritySettings(Concern, frozen=True):
    """Priority lasso"""

    blocks: Annotated[list[Block], About("Tables [[blocks]], in order of priority.")] = []
    block1_penalization: Annotated[bool, About("Penalise the first block.")] = True
    grouped: Annotated[bool, About("Score a fold by what it adds to its training patients' deviance.")] = True
    shared_offsets: Annotated[
        bool, About("Give every fold the offset of all patients, as R's prioritylasso does. That fails the audit.")
    ] = False
    cvoffset: Annotated[bool, About("Offset each patient by earlier fits that left them out.")] = False
    cvoffset_folds: Annotated[FoldCount, About("The parts of that split.", "K")] = 10
    adaptive_order: Annotated[bool, About("Order the blocks by the size of their ridge coefficients.")] = False


class ReportSettings(Concern, frozen=True):
    """Report"""

    audit: Annotated[Literal["certificate", "full"], About("The full audit adds the refit test.")] = "certificate"
    horizons: Annotated[
        Annotated[list[NonNegative], Meta(min_length=1, max_length=20)] | None,
        About("The times at which performance is measured.", unset="from the follow-up"),
    ] = None
    subgroups: Annotated[list[str], About("Give every measure for each value of these columns too.")] = []
    thresholds: Annotated[
        Annotated[list[Annotated[float, Meta(gt=0, lt=1)]], Meta(min_length=1, max_length=20)] | None,
        About("The risks at which net benefit is tabulated.", unset="from the predicted risks"),
    ] = None
    suppress_below: Annotated[Count, About("The page hides counts from 1 to one less; 0 hides none.", "N")] = 11
    export_r: Annotated[bool, About("Also write the folds and an R script that repeats the analysis.")] = False


class EngineSettings(Concern, frozen=True):
    """Engine"""

    engine: Annotated[Literal["duckdb", "spark"], About("What runs the SQL.")] = "duckdb"
    spark_master: Annotated[str | None, About("A master or a Spark Connect address.", "URL", "a local Spark")] = None
    memory_limit: Annotated[str | None, About("Such as 2GB; beyond it the engine spills to disk.", "SIZE")] = None
    threads: Annotated[
        Annotated[int, Meta(ge=1, le=1024)] | None, About("The cores that the engine may use.", "N", "all")
    ] = None
    debug_sql: Annotated[
        str | None, About("A folder for every query, with its time. Queries hold levels and imputed values.", "DIR")
    ] = None
