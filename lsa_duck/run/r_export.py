"""What an independent programmer needs to repeat a run in R. The two CSV files hold patient rows."""

from pathlib import Path

import numpy as np

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.design.lookups import Lookup, look_up
from lsa_duck.errors import OptionError
from lsa_duck.settings.study import Study
from lsa_duck.stored import assets, storage
from lsa_duck.stored.folder import R_FILES
from lsa_duck.stored.results import Results

FOLDS, ROWS, PLAN, SCRIPT = R_FILES


def check_exportable(study: Study) -> None:
    """Refuse a study that asks for the R script if the script cannot repeat it."""
    of_codes = " of a long table's codes" * bool(study.source.long_table)
    obstacles = {
        f"method {study.choice.method!r}{of_codes}": "solver" in study.unused(),
        "encoded factors": study.terms.encode
        or any(column.type == "encoded" for column in study.terms.columns.values()),
        "a supplied full fit": study.lsa.full_fit,
    }
    if study.report.export_r and (present := [name for name, applies in obstacles.items() if applies]):
        raise OptionError(
            f"The R script repeats adaptive LSA from the rows alone, and cannot repeat {' or '.join(present)}. "
            "Leave out --export-r; `verify` still redoes the audit."
        )


def export_r(cohort: Cohort, results: Results, folder: Path) -> None:
    """Write R_FILES. The script is the same for every run: names and settings reach it as JSON."""
    check_exportable(results.settings)
    _write_rows(cohort, folder)
    settings, position = results.settings.flat(), {name: i for i, name in enumerate(cohort.variables, 1)}
    plan = {
        name: settings[name] for name in ("ties", "standardize", "min_events", "select", "fractions", "whole_factors")
    }
    plan["terms"] = [[position[name] for name in term] for term in cohort.terms]
    plan["forced"] = [term in cohort.forced for term in cohort.terms]
    plan["variables"] = [
        {name: getattr(variable, name) for name in ("name", "column", "kind", "levels", "logical", "implied", "knots")}
        | {
            name: getattr(variable.settings, name)
            for name in ("missing", "missing_indicator", "winsorize", "pool_below")
        }
        for variable in cohort.variables.values()
    ]
    for variable in plan["variables"]:
        if cohort.codes and variable["implied"] and variable["name"] in cohort.codes.columns:
            variable |= {"absent": cohort.codes.meaning(variable["name"]), "min_prevalence": settings["min_prevalence"]}
    (folder / PLAN).write_bytes(storage.to_json(plan))
    (folder / SCRIPT).write_bytes((assets.TEMPLATES / SCRIPT).read_bytes())


def _write_rows(cohort: Cohort, folder: Path) -> None:
    engine, lookups = cohort.engine, []
    key, heading = ("patient", "id") if "patient" in cohort.roles else ("row_id", "row")
    roles = [
        role for role in ("entry", "stop", "event", "competing", "stratum", "weight", "shift") if role in cohort.roles
    ]
    columns: dict[str, str] = dict.fromkeys(roles, "double")
    for variable in cohort.variables.values():
        if variable.levels:
            name, levels = f"{variable.column}_position", np.array(variable.levels, dtype=object)
            lookups.append(Lookup(variable.column, {"level": levels, name: np.arange(1, len(levels) + 1)}))
        columns |= {name: "integer"} if variable.levels else {variable.column: variable.storage}
    labelled = engine.select("r_export/labelled", rows=cohort.rows, key=key, starts=[*storage.FORMULA_STARTS, "'"])
    engine.write(engine.select("r_export/fold_assignment", rows=labelled, key=key), folder / FOLDS, [heading, "fold"])
    cluster = ["cluster"] * ("cluster" in cohort.roles)
    rows = engine.select(
        "r_export/analysis", rows=look_up(engine, labelled, lookups), columns=columns, clustered=bool(cluster)
    )
    engine.write(rows, folder / ROWS, ["id", "fold", *cluster, *roles, *(v.column for v in cohort.variables.values())])
