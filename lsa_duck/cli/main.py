"""The commands and their exit statuses. Each imports its work only when it runs: start-up time counts."""

import atexit
import errno
import gc
import io
import os
import signal
import sys
import traceback
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

from lsa_duck.cli.options import takes
from lsa_duck.cli.progress import showing_progress
from lsa_duck.errors import LsaDuckError, OptionError, printable
from lsa_duck.settings.concerns import EngineSettings, OutcomeSettings, ReportSettings, SourceSettings
from lsa_duck.settings.declaration import listed
from lsa_duck.settings.study import CONCERNS, OF_VALIDATION
from lsa_duck.settings.study_file import read_settings

AUDIT_FAILED, BAD_INPUT, DEFECT = 1, 2, 3

app = typer.Typer(
    help="Cross-validated Cox variable selection inside the database, with a leakage audit.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # they would print local variables
)


@app.callback()
def _every_command(context: typer.Context) -> None:
    context.with_resource(showing_progress())


_EXTRACT = "Parquet, delimited text, SAS, a DuckDB or SQLite file, or a database URL."
Extract = Annotated[str | None, typer.Argument(help=f"{_EXTRACT} None for a --table of Spark's catalog.")]
AnyExtract = Annotated[str | None, typer.Argument(help=f"{_EXTRACT} [default: a synthetic cohort]")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="Where the results go.")]
Config = Annotated[Path | None, typer.Option(metavar="study.toml", help="Settings; flags override them.")]
Stored = Annotated[Path, typer.Argument(metavar="DIR/model.json")]
Horizons = Annotated[
    list[str] | None, typer.Option(metavar="A,B", help="Times at which to give survival and incidence.")
]
Bands = Annotated[
    list[str] | None, typer.Option(metavar="A,B", help="Numbers here, which the model has as ranges such as 20-50.")
]
DEFAULT_OUT = Path("lsa_duck_out")


@app.command()
@takes(*CONCERNS.values())
def report(extract: AnyExtract = None, out: Out = DEFAULT_OUT, config: Config = None, *, given: dict[str, Any]) -> None:
    """Select the model, audit it, and write report.html."""
    from lsa_duck.cli.run import run

    if not run(extract, out, config, given, audited=True):
        raise typer.Exit(AUDIT_FAILED)


@app.command()
@takes(*(concern for concern in CONCERNS.values() if concern is not ReportSettings))
def fit(extract: AnyExtract = None, out: Out = DEFAULT_OUT, config: Config = None, *, given: dict[str, Any]) -> None:
    """Select the model, without the audit."""
    from lsa_duck.cli.run import run

    run(extract, out, config, given, audited=False)


@app.command()
@takes("table", "query", "encoding", "long_table", "audit", EngineSettings)
def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR")], extract: AnyExtract = None, *, given: dict[str, Any]
) -> None:
    """Redo the audit of a finished run from its results.json and the extract."""
    from lsa_duck.cli.run import verify_run

    if not verify_run(folder, extract, given):
        raise typer.Exit(AUDIT_FAILED)


@app.command()
@takes(*OF_VALIDATION)
def validate(
    model: Stored,
    extract: Extract = None,
    out: Out = Path("lsa_duck_validation"),
    config: Config = None,
    bands: Bands = None,
    *,
    given: dict[str, Any],
) -> None:
    """Judge a stored model on other patients, and write validation.html."""
    from lsa_duck.cli.validation import validate_file

    settings = read_settings(config, given) if config else given
    validate_file(model, _named(extract, settings), out, listed(bands or []), settings)


@app.command()
@takes(SourceSettings, EngineSettings)
def predict(
    model: Stored,
    extract: Extract = None,
    horizons: Horizons = None,
    curves: Annotated[bool, typer.Option("--curves", help="A row for each patient and event time.")] = False,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv or .parquet file.")] = Path("scores.csv"),
    bands: Bands = None,
    *,
    given: dict[str, Any],
) -> None:
    """Score patients with a stored model."""
    from lsa_duck.cli.scoring import load_banded, predict_file

    predict_file(
        load_banded(model, listed(bands or [])), _named(extract, given), listed(horizons or []), curves, out, given
    )


@app.command()
def export_sql(
    model: Stored,
    dialect: Annotated[str, typer.Option(metavar="duckdb|spark|postgres|snowflake|bigquery")] = "duckdb",
    table: Annotated[str, typer.Option(metavar="NAME", help="The table that the query will score.")] = "cohort",
    long_table: Annotated[
        str | None, typer.Option(metavar="NAME", help="A table of codes that the query will join.")
    ] = None,
    long_columns: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B,C", help="Its person, code and any value. [default: as in training]"),
    ] = None,
    horizons: Horizons = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="[default: the terminal]")] = None,
) -> None:
    """Write one stand-alone query that scores patients, preprocessing included."""
    from lsa_duck.cli.scoring import export_query

    export_query(model, dialect, table, listed(horizons or []), out, long_table, listed(long_columns or []))


@app.command()
@takes(SourceSettings, OutcomeSettings, EngineSettings)
def init(
    extract: Extract = None,
    out: Annotated[Path, typer.Option(metavar="FILE")] = Path("study.toml"),
    *,
    given: dict[str, Any],
) -> None:
    """Profile an extract and write a commented study.toml."""
    from lsa_duck.cli.starter import write_starter

    write_starter(_named(extract, given), out, given)


def _named(extract: str | None, given: dict[str, Any]) -> Any:
    if extract is None and not (given.get("table") and given.get("engine") == "spark"):
        raise OptionError("Name the extract: a file, a database URL, or a --table with --engine spark.")
    return extract


def main() -> None:
    # A scheduler's request to stop then cleans up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A command is short and makes few cycles. Collecting them less often, and not at exit, saves start-up time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # BLAS would start threads that spin and are never used. And a thread whose query is done should not wait long.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.setswitchinterval(0.0005)
    warnings.formatwarning = lambda message, *_, **__: printable(f"Warning: {message}\n")
    if isinstance(sys.stdout, io.TextIOWrapper):  # A console may lack a letter of some level.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="python -m lsa_duck")
    except LsaDuckError as error:
        print(f"{type(error).__name__}: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
    except Exception as error:  # Python would exit with 1, which here means a failed audit.
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            print(
                "EngineError: The disk is full. Free some space, or point TMPDIR and --out elsewhere.", file=sys.stderr
            )
            sys.stdout = None  # Flushing it at exit could fail again.
            sys.exit(BAD_INPUT)
        traceback.print_exc()
        sys.exit(DEFECT)
