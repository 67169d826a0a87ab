"""A model whose codes stay rows is measured, described and tested as if they were columns."""

from types import SimpleNamespace

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import synthetic

import lsa_duck as ld
from lsa_duck.evaluate.characteristics import characteristics
from lsa_duck.evaluate.performance import measure_performance
from lsa_duck.inference.drift import proportional_hazards
from lsa_duck.run.pipeline import open_source, run_study
from lsa_duck.settings.study import make_study
from lsa_duck.stored.results import combined

CODES = ["f0", "f1", "f2", "f3", "n1"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder, wide = tmp_path_factory.mktemp("codes"), synthetic(600).assign(part=lambda d: 1 + d.index % 2)
    long = wide.melt("patient_id", CODES, "code").query("value != 0")
    rare = pd.DataFrame({"patient_id": wide.patient_id, "code": wide.index.map("rare{}".format), "value": 1.0})
    pd.concat([long, rare]).to_parquet(folder / "codes.parquet", index=False)
    settings = {"long_table": str(folder / "codes.parquet"), "absent": "zero", "min_prevalence": 0.01}
    settings = make_study(settings | {"method": "coxnet", "penalizers": [0.001], "fold_column": "part"})
    with open_source(wide.drop(columns=CODES), settings) as source:
        found = run_study(source, settings)
        yield SimpleNamespace(wide=wide, cohort=found.cohort, results=found.results)


def summed(study, sample, codes_only=False):
    recipe, beta = combined(study.results.stages, sample)
    assert {column.name for column, b in zip(recipe.columns, beta) if column.is_code and b} >= {"f0", "n1"}
    return study.wide[recipe.names].to_numpy() @ (beta * [c.is_code or not codes_only for c in recipe.columns])


def test_each_fold_is_scored_by_its_own_codes(study):
    folds = [study.wide.assign(eta=summed(study, k)).query(f"part == {k + 1}") for k in (0, 1)]
    slopes = [ld.CoxPH().fit("Surv(time, event) ~ eta", data=fold).coef_.item() for fold in folds]
    assert_allclose(measure_performance(study.cohort, study.results).slope, slopes, rtol=1e-6)


def test_the_codes_are_one_term_of_the_test_of_proportional_hazards(study):
    drift = proportional_hazards(study.cohort, study.results)
    plain = ld.CoxPH().fit("Surv(time, event) ~ n0 + codes", data=study.wide.assign(codes=summed(study, -1, True)))
    assert [term.term for term in drift.terms] == ["n0", "(codes)"]
    assert_allclose(drift.b, plain.coef_, rtol=1e-4)
    assert_allclose(
        [term.chisq for term in (*drift.terms, drift.overall)], plain.proportional_hazards().chisq, rtol=1e-3
    )


def test_some_codes_are_described_beside_the_variables(study):
    flag, plain, number = characteristics(study.cohort, ["f0", "n0", "n1", "absent"]).variables
    assert (flag.levels, flag.missing, plain.name) == ({"1": study.wide.f0.sum()}, 0, "n0")
    assert_allclose([number.mean, number.sd, *number.quartiles], study.wide.n1.describe().iloc[[1, 2, 4, 5, 6]])
