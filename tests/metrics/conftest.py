from contextlib import ExitStack

import pytest

from lsa_duck.cohort.load import load_cohort
from lsa_duck.risk.table import RiskTable
from lsa_duck.run.pipeline import open_source
from lsa_duck.settings.study import make_study


@pytest.fixture
def table_of():
    """Makes the risk table of a frame with time and event. Its candidates keep their names."""
    with ExitStack() as stack:

        def build(data, **settings):
            study = make_study({"numbers": [name for name in data if name in "xy"]} | settings)
            cohort = load_cohort(stack.enter_context(open_source(data, study)), study, with_folds=False)
            return RiskTable.build(cohort, {name: v.column for name, v in cohort.variables.items()}, study.outcome.ties)

        yield build
