"""The priority lasso's offsets: what the earlier blocks already predict, for each sample."""

from dataclasses import replace

from msgspec import structs

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.cohort.folds import recounted
from lsa_duck.design.linear_predictor import with_predictors
from lsa_duck.settings.study import Study
from lsa_duck.stored.results import Stage, combined


def with_offsets(cohort: Cohort, earlier: list[Stage], study: Study) -> tuple[Cohort, list[str] | None]:
    """The cohort with an offset column for each fold's fit and then for the fit to all patients."""
    if not earlier:
        return cohort, None
    samples = [-1] if study.priority.shared_offsets else list(range(len(cohort.folds) + 1))
    rows = replace(cohort, roles={role: expression for role, expression in cohort.roles.items() if role != "shift"})
    sums: dict[str, list[list[str]]] = {f"offset_{i % (len(cohort.folds) + 1)}": [] for i in samples}
    for position, stage in enumerate(earlier):
        for (name, terms), i in zip(sums.items(), samples):
            models = [(part.preprocessing, part.beta) for part in stage.fits[i].parts or []] or [combined([stage], i)]
            models = [(structs.replace(recipe, offset_mean=0.0), beta) for recipe, beta in models]
            rows, columns = with_predictors(rows, models, f"{name}_block{position}")
            terms.append(columns)
    summed = cohort.engine.select("design/offsets", rows=rows.rows, sums=sums, shifted="shift" in cohort.roles)
    return replace(cohort, rows=summed), list(sums) * (len(cohort.folds) + 1 if study.priority.shared_offsets else 1)


def without_part(cohort: Cohort, position: int, part: int, parts: int) -> Cohort:
    """The cohort less one part of the random split that belongs to the block at this position."""
    rows = cohort.engine.select("design/without_part", rows=cohort.rows, position=position, part=part, parts=parts)
    return recounted(replace(cohort, rows=rows))
