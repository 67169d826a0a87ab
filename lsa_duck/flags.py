"""The flags that stand for settings of a study. Each command takes some of these groups."""

from typing import NamedTuple


class Flag(NamedTuple):
    setting: str
    metavar: str  # "A,B" takes a list, and "" is a switch
    help: str


SOURCE = [
    Flag("table", "NAME", "A table of a DuckDB file, a database URL or Spark's catalog."),
    Flag("query", "SQL", "A select on a DuckDB file, in place of --table."),
    Flag("encoding", "NAME", "Of delimited text. [default: utf-8]"),
    Flag("decimal", ".|,", "The decimal mark, where the file leaves it ambiguous."),
    Flag("long_table", "PATH", "Covariates as (person, covariate, value) rows; absent means 0."),
    Flag("long_columns", "A,B", "Those three columns' names, if not OHDSI's."),
    Flag("id", "COLUMN", "The patient's id. [default: patient_id, if present]"),
]
OUTCOME = [
    Flag("time", "COLUMN", "The length of follow-up. [default: time]"),
    Flag("index_date", "COLUMN", "With --end-date, in place of --time."),
    Flag("end_date", "COLUMN", "The date of the event or of censoring."),
    Flag("date_format", "FORMAT", "Such as %d/%m/%Y, where the dates are ambiguous."),
    Flag("entry", "COLUMN", "The start of each row's interval, for start/stop rows."),
    Flag("event", "COLUMN", "0/1 or boolean. [default: event]"),
    Flag("event_value", "V", "The value that marks an event, for any other coding."),
    Flag("weights", "COLUMN", "Case weights."),
    Flag("offset", "COLUMN", "An offset of the linear predictor."),
]
MODEL = [
    Flag("covariates", "A,B", "The candidates. [default: every other column]"),
    Flag("exclude", "A,B", "Columns that are not candidates."),
    Flag("formula", "TEXT", "Such as 'Surv(time, status == 2) ~ age * sex + log(cost)'."),
    Flag("factors", "A,B", "Columns of codes."),
    Flag("numbers", "A,B", "Columns that are numbers, whatever they look like."),
    Flag("encode", "A,B", "Factors to replace by their levels' penalised log hazard ratios."),
    Flag("encoder_penalty", "X|cv", "[default: cv]"),
    Flag("missing", "median|mean|zero|drop", "What to do with missing values. [default: refuse]"),
    Flag("missing_indicators", "", "Add a flag for each imputed column."),
    Flag("winsorize", "SHARE", "Hold numbers within this quantile and its opposite, such as 0.01."),
    Flag("min_events", "N", "Set aside flags with fewer events on either side."),
    Flag("pool_below", "N", "Pool levels with fewer events. [default: 5]"),
    Flag("standardize", "", "Penalise columns on the scale of their SD. [default: on]"),
    Flag("folds", "K", "[default: 5]"),
    Flag("seed", "N", "[default: 1]"),
    Flag("fold_column", "COLUMN", "Your own folds."),
    Flag("stratified", "", "Balance events across folds. [default: on]"),
    Flag("ties", "efron|breslow", "[default: efron]"),
    Flag("method", "lsa|coxnet|priority", "[default: lsa]"),
    Flag("select", "min|1se", "The best penalty, or the strongest within a standard error of it. [default: min]"),
    Flag("fractions", "A,B", "LSA: the grid. [default: 100 from 1 to 1e-6, and 0]"),
    Flag("solver", "active-set|glmnet", "LSA: what solves the lasso. [default: active-set]"),
    Flag("full_fit", "PATH", "LSA: your accepted full-data fit, from R or SAS."),
    Flag("compare_exact", "", "LSA: also fit the exact penalised likelihood at the selected fraction."),
    Flag("l1_ratio", "X", "coxnet: 1 is the lasso and 0 is ridge. [default: 1]"),
    Flag("penalizers", "A,B", "coxnet, priority: the grid."),
    Flag("n_penalizers", "N", "coxnet: the length of the automatic grid. [default: 50]"),
    Flag("eps", "X", "coxnet: its smallest value over its largest. [default: 0.001]"),
    Flag("metric", "concordance|brier|deviance", "coxnet: [default: concordance]"),
    Flag("times", "A,B", "coxnet: the times of the integrated Brier score."),
    Flag("max_iter", "N", "coxnet, priority: passes allowed at each penalizer. [default: 1000]"),
    Flag("tol", "X", "coxnet, priority: on standardised coefficients. [default: 1e-7]"),
]
PAGE = [
    Flag("audit", "certificate|full", "`full` adds the refit test. [default: certificate]"),
    Flag("horizons", "A,B", "Of calibration and the Brier score. [default: from the follow-up]"),
    Flag("suppress_below", "N", "Hide counts from 1 to N - 1; 0 hides none. [default: 11]"),
    Flag("export_r", "", "Also write the folds and an R script that repeats the analysis."),
]
ENGINE = [
    Flag("engine", "duckdb|spark", "[default: duckdb]"),
    Flag("spark_master", "URL", "A master or a Spark Connect address. [default: a local Spark]"),
    Flag("memory_limit", "SIZE", "Such as 2GB; beyond it the engine spills to disk."),
    Flag("threads", "N", "[default: every core]"),
    Flag("debug_sql", "DIR", "Save each query with its time."),
]


def listed(values: list[str]) -> list[str]:
    """The items of a flag that takes A,B and may be repeated."""
    return [item.strip() for value in values for item in value.split(",") if item.strip()]
