"""A run from an extract to a model, for the command line and the Python interface alike."""

import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from lsa_duck import __version__
from lsa_duck.cohort.cohort import Cohort
from lsa_duck.cohort.competing import of_competing
from lsa_duck.cohort.load import load_cohort
from lsa_duck.engine.base import Engine
from lsa_duck.engine.connect import connect
from lsa_duck.errors import FitError
from lsa_duck.extract.opening import open_extract
from lsa_duck.extract.plan import wanted_by
from lsa_duck.extract.source import Source, read_source, with_code_columns
from lsa_duck.methods import progress
from lsa_duck.methods.select import Earlier, select
from lsa_duck.methods.supplied import read_own_fit
from lsa_duck.risk.baseline import Hazard
from lsa_duck.run.method import as_lasso, needing_columns, penalises_codes, settled
from lsa_duck.run.model import make_model
from lsa_duck.run.screen import screened_cohort
from lsa_duck.settings.study import Study
from lsa_duck.solvers.glmnet import require_glmnet
from lsa_duck.stored.model import Model
from lsa_duck.stored.results import Provenance, Results, combined


@dataclass(frozen=True)
class Run:
    results: Results
    model: Model
    cohort: Cohort | None = None  # as it was fitted, for as long as its source is open
    source: Source | None = None  # that cohort's, which has the `code_columns` of the results


@contextmanager
def open_source(data: Any, study: Study, *, encode_all: bool = False) -> Iterator[Source]:
    progress.start("Reading the extract")
    with connect(study.engine, data) as engine:
        yield read_source(open_extract(engine, data, study.source, wanted_by(study)), study, encode_all=encode_all)


def run_study(source: Source, study: Study, earlier: Earlier | None = None) -> Run:
    if study.lsa.solver == "glmnet":
        require_glmnet()
    earlier = earlier or Earlier()
    if study.lsa.full_fit and not earlier.full_fit:
        earlier = replace(earlier, full_fit=read_own_fit(Path(study.lsa.full_fit)))
    cohort = screened_cohort(source, study)
    named, reason = settled(cohort, study)
    try:
        return _run(source, cohort, named, earlier, reason)
    except FitError:
        if not reason or named.choice.method != "lsa":
            raise
    reason = (
        "The exact lasso was used, because adaptive LSA starts from an unpenalised fit and these candidates have "
        "none: some are collinear, or have too few events. --method lsa names them."
    )
    return _run(source, cohort, as_lasso(study), earlier, reason)


def with_needed_columns(
    source: Source, cohort: Cohort, study: Study, load: Callable[[Source], Cohort], *, penalised: bool
) -> tuple[Source, Cohort, list[str]]:
    """Loaded again with those codes as columns that cannot stay rows, and their names.

    Dropping a column's missing values changes the samples, and so which codes remain.
    """
    made: list[str] = []
    while needed := needing_columns(cohort, study, penalised=penalised):
        source, made = with_code_columns(source, needed), made + needed
        cohort = load(source)
    return source, cohort, made


def _run(source: Source, cohort: Cohort, study: Study, earlier: Earlier, reason: str | None) -> Run:
    if reason:
        progress.log.info(reason)
    if reason and study.report.export_r:
        from lsa_duck.run.r_export import check_exportable

        check_exportable(study)

    def load(wider: Source) -> Cohort:
        """Only incomplete codes are still to be screened."""
        codes = wider.extract.codes
        return (screened_cohort if codes and codes.incomplete & codes.columns else load_cohort)(wider, study)

    source, cohort, made = with_needed_columns(source, cohort, study, load, penalised=penalises_codes(study))
    results, model = _select(source, cohort, study, earlier)
    if "competing" in cohort.roles:
        with progress.within("Competing events: "):
            results.competing, model.competing = _select(source, of_competing(cohort), study, Earlier(earlier.cache))
        results.provenance = results.competing.provenance
    results.method_reason, results.code_columns = reason, made
    return Run(results, model, cohort, source)


def model_of(cohort: Cohort, results: Results, baseline: Hazard) -> Model:
    study, coefficients = results.settings, dict(zip(results.candidates, results.coefficients))
    recipe, made_by = combined(results.stages, -1)[0], results.provenance.versions
    centred = results.stages[0].block is None  # As in R's prioritylasso, a sum of blocks is not.
    return make_model(
        cohort, study, recipe, coefficients, baseline, made_by, method=study.choice.method, centred=centred
    )


def _select(source: Source, cohort: Cohort, study: Study, earlier: Earlier) -> tuple[Results, Model]:
    engine, census = cohort.engine, cohort.census()
    progress.step(f"Preparing {census.patients:,} patients with {census.events:,} events in {len(cohort.folds)} folds")
    selection = select(cohort, study, earlier)
    results = Results(
        ties=study.outcome.ties,
        settings=study,
        provenance=Provenance(
            source.extract.description, cohort.checksum, versions(engine), progress.seconds(), engine.queries
        ),
        flow=cohort.flow,
        stages=selection.stages,
        block_penalty_factors=selection.block_penalty_factors,
        comparison=selection.comparison,
    )
    results.labels = {name: cohort.labels[name] for name in results.candidates if name in cohort.labels}
    return results, model_of(cohort, results, selection.baseline)


def versions(engine: Engine) -> dict[str, str]:
    return {
        "lsa_duck": __version__,
        engine.dialect: engine.version,
        "numpy": np.__version__,
        "python": platform.python_version(),
    }
