"""A few sums of the codes that stay rows, as variables of a cohort."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from lsa_duck.cohort.cohort import Cohort, Variable
from lsa_duck.engine.arrangement import Sparse
from lsa_duck.engine.templates import numbered
from lsa_duck.risk.entries import add_code_sums
from lsa_duck.settings.concerns import ColumnSettings


def with_code_variables(cohort: Cohort, sums: Mapping[str, Mapping[str, float]]) -> Cohort:
    """Each new variable is the sum of some of the table's codes, each times a factor. They are stored."""
    if not sums:
        return cohort
    assert cohort.codes
    engine, codes = cohort.engine, cohort.codes
    models, variables = {}, dict(cohort.variables)
    for column, (name, factors) in zip(numbered(engine.name("summed") + "_", range(len(sums))), sums.items()):
        models[column] = Sparse(np.array([codes.positions[code] for code in factors]), np.array([*factors.values()]))
        is_flag = factors == {name: 1} and name not in codes.measured
        variables[name] = Variable(name, [], ColumnSettings(), column, "flag" if is_flag else "number", False)
    rows = add_code_sums(engine, cohort.rows, codes.entries, codes.valued, models)
    return replace(cohort, rows=rows, variables=variables)
