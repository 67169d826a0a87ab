"""What an independent programmer needs to repeat a run in R. The two CSV files hold patient rows."""

from pathlib import Path

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.errors import OptionError
from lsa_duck.settings.study import Study
from lsa_duck.stored import assets, storage
from lsa_duck.stored.outputs import R_FILES
from lsa_duck.stored.results import Results

FOLDS, ROWS, PLAN, SCRIPT = R_FILES


def check_exportable(study: Study) -> None:
    """Refuse a study that asks for the R script if the script cannot repeat it."""
    obstacles = {
        f"method {study.choice.method!r}": study.choice.method != "lsa",
        "encoded factors": study.terms.encode
        or any(column.type == "encoded" for column in study.terms.columns.values()),
        "a supplied full fit": study.lsa.full_fit,
    }
    if study.report.export_r and (found := [name for name, present in obstacles.items() if present]):
        raise OptionError(
            f"The R script repeats adaptive LSA from the rows alone, and cannot repeat {' or '.join(found)}. "
            "Leave out --export-r; `verify` still redoes the audit."
        )


def export_r(cohort: Cohort, results: Results, folder: Path) -> None:
    """Write R_FILES. The script is the same for every run: names and settings reach it as JSON."""
    engine, study, variables = cohort.engine, results.settings, list(cohort.variables.values())
    check_exportable(study)
    key, heading = ("patient", "id") if "patient" in cohort.roles else ("row_id", "row")
    roles = [role for role in ("entry", "stop", "event", "weight", "shift") if role in cohort.roles]
    engine.write(
        engine.select("r_export/fold_assignment", rows=cohort.rows, key=key), folder / FOLDS, [heading, "fold"]
    )
    rows = engine.select("r_export/analysis", rows=cohort.rows, key=key, roles=roles, variables=variables)
    engine.write(rows, folder / ROWS, ["id", "fold", *roles, *(variable.column for variable in variables)])
    plan = {name: study.flat()[name] for name in ("ties", "standardize", "min_events", "select", "fractions")}
    plan["terms"] = [[list(cohort.variables).index(name) + 1 for name in term] for term in cohort.terms]
    plan["variables"] = [
        {name: getattr(variable, name) for name in ("name", "column", "kind", "levels")}
        | {
            name: getattr(variable.settings, name)
            for name in ("missing", "missing_indicator", "winsorize", "pool_below")
        }
        for variable in variables
    ]
    (folder / PLAN).write_bytes(storage.to_json(plan))
    (folder / SCRIPT).write_bytes((assets.TEMPLATES / SCRIPT).read_bytes())
