import os
from functools import partial

import numpy as np
import pytest
from support import run, synthetic
from warehouses import Warehouse, on_duckdb, on_postgres, on_spark

from lsa_duck.stored.model import Input
from lsa_duck.stored.recipe import Component, Rule

AWKWARD = 'a "b" `c`; --'
LEVELS = ["plain", "it's", "back\\slash'", "${x} /* -- ;", 'é"q']


@pytest.fixture(params=["duckdb", "postgres", pytest.param("spark", marks=pytest.mark.spark)])
def warehouse(request):
    if request.param == "postgres" and not os.environ.get("LSA_DUCK_TEST_POSTGRES"):
        pytest.skip("LSA_DUCK_TEST_POSTGRES does not hold the URL of a PostgreSQL server")
    if request.param == "spark":
        return Warehouse("spark", partial(on_spark, request.getfixturevalue("spark")))
    return Warehouse(request.param, {"duckdb": on_duckdb, "postgres": on_postgres}[request.param])


@pytest.fixture(scope="session")
def cohort():
    """Text ids, missing values, a factor with awkward and rare levels, and a code that is a number."""
    random = np.random.RandomState(3)
    data = synthetic(900, flags=2).rename(columns={"n1": AWKWARD})
    data["patient_id"] = [f"{number:07d}" for number in random.permutation(900)]
    data["site"] = random.choice(LEVELS, 900).astype(object)
    data.loc[:39, "site"] = [f"rare{i % 20}" for i in range(40)]
    data.loc[40:99, "site"] = None
    data["plan"] = random.choice([1, 2, 30], 900)
    data["cost"] = random.lognormal(size=900)
    data.loc[::9, "n0"] = np.nan
    return data


@pytest.fixture(scope="session")
def model(cohort):
    """Every coefficient is nonzero, and every kind of preprocessing but an encoding is in use."""
    formula = "Surv(time, event) ~ . - cost + log(cost) + n0:f0"
    settings = {"missing": "median", "missing_indicators": True, "winsorize": 0.02, "factors": ["plan"]}
    return run(cohort, formula=formula, fractions=[0], folds=2, **settings).model


@pytest.fixture(scope="session")
def encoded():
    """A model in which a known encoding of `region` has taken the place of a number."""
    model = run(synthetic().rename(columns={"n0": "region"}), fractions=[0], folds=2).model
    model.inputs["region"] = Input(["factor", ["column", "region"]], "encoded", None)
    model.preprocessing.rules["region"] = Rule(encoding=dict(zip(LEVELS, [0.25, -0.5, 1 / 3, 1e-7, 2.0])))
    model.preprocessing.columns[0].parts = [Component("region", "encoding")]
    return model


@pytest.fixture(scope="session")
def rivals():
    """A cohort and its model, with competing events, a spline, and strata: `brief` ends early, `calm` has no events."""
    random, data = np.random.RandomState(5), synthetic(1500, flags=2, tied=False)
    data["event"] *= 1 + (random.random_sample(1500) < 0.3 + 0.3 * data.f1)
    data["site"] = random.choice(["007", "it's", "brief", "calm"], 1500, p=[0.5, 0.3, 0.1, 0.1]).astype(object)
    data.loc[data.site == "brief", "time"] /= 3
    data.loc[data.site == "calm", "event"] = 0
    formula = "Surv(time, event == 1) ~ rcs(pmin(n0, 2), 4) + n1 + f0 + f1 + strata(site)"
    return data, run(data, formula=formula, competing=[2], fractions=[0], folds=2).model
