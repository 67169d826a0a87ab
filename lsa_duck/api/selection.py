"""A selection by the method that the command line chooses when none is named."""

from typing import Any

from lsa_duck.api.coxnet import CoxNetResult
from lsa_duck.api.cross_validated import cross_validate
from lsa_duck.api.inputs import resolve
from lsa_duck.api.keywords import with_settings
from lsa_duck.api.lsa import LsaResult
from lsa_duck.errors import OptionError
from lsa_duck.settings.concerns import NetSettings
from lsa_duck.settings.study import concerns_of


@with_settings(*concerns_of("lsa"), NetSettings)
def cv_select(
    formula: Any = None, covariates: Any = None, *, data: Any = None, **settings: Any
) -> LsaResult | CoxNetResult:
    """Select as the command `fit` does, with its defaults: by adaptive LSA or, if codes are too many, the lasso.

    Args:
        formula: As for `cv_lsa`. Without it, the outcome is in the columns time and event, and every other column
            and every code is a candidate.
        covariates: As for `cv_lsa`.
        data: A path, a frame or an Ibis table.
        **settings: Any key of study.toml, such as `long_table`, `labels`, `min_prevalence` or `keep`; or `config`,
            such a file.

    Returns:
        What `cv_lsa` or `cv_coxnet` would. Its `method_` says which, and printing it says why.

    Example:
        >>> cohort = lung[["time", "age"]].assign(patient_id=lung.index, event=lung["status"] == 2)
        >>> codes = {"patient_id": lung.index[lung["sex"] == 2], "code": ["female"] * 90}
        >>> fit = ld.cv_select(data=cohort, long_table=codes, keep=["age"])
        >>> fit.method_, fit.selected_features()
        ('lsa', ['age', 'female'])
    """
    data, study = resolve(formula, covariates, data, settings)
    if study.choice.method == "priority":
        raise OptionError("cv_select takes no blocks. Use PriorityLasso, which takes the same config.")
    run = cross_validate(data, study)
    return LsaResult(data, run) if run.results.stages[0].solver == "lsa" else CoxNetResult(data, run)
