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
from lsa_duck.engine.base import Engine
from lsa_duck.engine.connect import connect
from lsa_duck.extract.opening import open_extract
from lsa_duck.extract.plan import wanted_by
from lsa_duck.extract.source import Source, read_source
from lsa_duck.methods.select import select
from lsa_duck.methods.supplied import OwnFit, read_own_fit
from lsa_duck.run.model import make_model
from lsa_duck.run.screen import screened_cohort
from lsa_duck.settings.study import Study
from lsa_duck.solvers.glmnet import require_glmnet
from lsa_duck.stored.model import Model
from lsa_duck.stored.results import Provenance, Results, combined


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
    with connect(study.engine, data) as engine:
        yield read_source(open_extract(engine, data, study.source, wanted_by(study)), study, encode_all=encode_all)


def run_study(
    source: Source, study: Study, say: Progress, *, cache: Path | None = None, own_fit: OwnFit | None = None
) -> Run:
    engine = source.extract.engine
    if study.lsa.solver == "glmnet":
        require_glmnet()
    own_fit = read_own_fit(Path(study.lsa.full_fit)) if study.lsa.full_fit else own_fit
    with engine.scope():
        cohort = screened_cohort(source, study)
        census = cohort.census()
        say(f"Preparing {census.patients:,} patients with {census.events:,} events in {len(cohort.folds)} folds")
        found = select(cohort, study, say, cache=cache, own_fit=own_fit)
    provenance = Provenance(
        source.extract.description, cohort.checksum, versions(engine), say.seconds(), engine.queries
    )
    results = Results(
        ties=study.outcome.ties,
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
