"""A run from an extract to a model, for the command line and the Python interface alike."""

import platform
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lsa_duck import __version__
from lsa_duck.cohort.load import Source, load_cohort, read_source
from lsa_duck.cohort.plan import header_names
from lsa_duck.cohort.sources import open_extract
from lsa_duck.engine.base import Engine
from lsa_duck.engine.connect import connect
from lsa_duck.models.supplied import OwnFit, read_own_fit
from lsa_duck.predict.model import Model, make_model
from lsa_duck.results import Provenance, Results, combined
from lsa_duck.risk.horizons import checked_horizons
from lsa_duck.selection.methods import select
from lsa_duck.solvers.glmnet import require_glmnet
from lsa_duck.spec import Study


class Progress:
    """Announces each step and times it."""

    def __init__(self, show: Callable[[str], None] = lambda step: None) -> None:
        self._show, self._steps = show, [("Reading the extract", time.perf_counter())]
        show(self._steps[0][0])

    def __call__(self, step: str) -> None:
        self._show(step)
        self._steps.append((step, time.perf_counter()))

    def seconds(self) -> dict[str, float]:
        ends = [*(start for _, start in self._steps[1:]), time.perf_counter()]
        return {step: round(end - start, 3) for (step, start), end in zip(self._steps, ends)}


@dataclass(frozen=True)
class Run:
    results: Results
    model: Model


@contextmanager
def open_source(data: Any, study: Study, *, encode_all: bool = False) -> Iterator[Source]:
    with connect(study, data) as engine:
        yield read_source(open_extract(engine, data, study, header_names(study)), study, encode_all=encode_all)


def run_study(
    source: Source, study: Study, say: Progress, *, cache: Path | None = None, own_fit: OwnFit | None = None
) -> Run:
    engine = source.extract.engine
    if study.solver == "glmnet":
        require_glmnet()
    own_fit = read_own_fit(Path(study.full_fit)) if study.full_fit else own_fit
    with engine.scope():
        cohort = load_cohort(source, study)
        checked_horizons(study.horizons or [], cohort.last_time)
        census = cohort.census()
        say(f"Preparing {census.patients:,} patients with {census.events:,} events in {len(cohort.folds)} folds")
        found = select(cohort, study, say, cache=cache, own_fit=own_fit)
    provenance = Provenance(
        source.extract.description, cohort.checksum, versions(engine), say.seconds(), engine.queries
    )
    results = Results(
        ties=study.ties,
        settings=study,
        provenance=provenance,
        flow=cohort.flow,
        stages=found.stages,
        block_penalty_factors=found.block_penalty_factors,
        comparison=found.comparison,
    )
    recipe = combined(found.stages, -1)[0]
    coefficients = dict(zip(results.candidates, results.coefficients))
    return Run(results, make_model(cohort, study, recipe, coefficients, found.baseline, provenance.versions))


def versions(engine: Engine) -> dict[str, str]:
    return {
        "lsa_duck": __version__,
        engine.dialect: engine.version,
        "numpy": np.__version__,
        "python": platform.python_version(),
    }
