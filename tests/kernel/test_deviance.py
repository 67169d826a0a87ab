import numpy as np
import pytest
from support import run, synthetic

from lsa_duck.cohort.load import load_cohort
from lsa_duck.risk.likelihood import logliks, saturated_loglik
from lsa_duck.risk.matrix import Predictor
from lsa_duck.risk.table import RiskTable
from lsa_duck.run.pipeline import open_source
from lsa_duck.settings.study import make_study

EIGHT = {
    "time": [1, 1, 1, 2, 2, 3, 3, 4],
    "event": [1, 1, 0, 1, 1, 1, 0, 1],
    "eta": [0.5, -0.2, 0.1, 0.3, -0.4, 0, 0.2, -0.1],
    "w": [1, 2, 0.5, 3, 1, 2, 1, 1.5],
}


@pytest.mark.parametrize(
    ("ties", "weights", "expected"),
    [
        ("breslow", None, 11.5497267),
        ("breslow", "w", 17.7226235),
        ("efron", None, 13.5801985),
        ("efron", "w", 21.0027859),
    ],
)
def test_deviance_matches_glmnet_5(ties, weights, expected, engine_name):
    study = make_study({"covariates": ["eta"], "weights": weights, "engine": engine_name})
    with open_source(EIGHT, study) as source:
        table = RiskTable.build(load_cohort(source, study, with_folds=False), {"lp": "v0"}, ties)
        (loglik,) = logliks(table, [Predictor(None, slopes={"lp": 1.0})])
        assert 2 * (saturated_loglik(table, None) - loglik) == pytest.approx(expected, abs=1e-7)


def test_held_out_loss_counts_ties_within_the_fold_alone(engine_name):
    data = synthetic(200).assign(time=lambda d: np.ceil(d["time"] / 30), fold=lambda d: d.index % 3)
    (stage,) = run(data, fold_column="fold", fractions=[0.1], engine=engine_name).results.stages

    def efron(rows, beta):
        eta, total = rows.iloc[:, 3:-1].to_numpy() @ beta, 0.0
        for time in rows["time"][rows["event"] == 1].unique():
            dying = ((rows["time"] == time) & (rows["event"] == 1)).to_numpy()
            at_risk, their_risk = np.exp(eta[rows["time"] >= time]).sum(), np.exp(eta[dying]).sum()
            total += eta[dying].sum() - np.log(at_risk - np.arange(dying.sum()) / dying.sum() * their_risk).sum()
        return total

    for fit, (_, rows) in zip(stage.folds, data.groupby("fold")):
        expected = [-2 * (efron(rows, beta) - efron(rows, 0 * beta)) / rows["event"].sum() for beta in fit.path]
        assert fit.loss == pytest.approx(expected, abs=1e-12)
