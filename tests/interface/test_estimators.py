"""scikit-learn's protocol, keywords and their defaults, arrays in prediction, and pickles."""

import inspect
import logging
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import public, synthetic

import lsa_duck as ld
from lsa_duck.settings.study import SETTINGS

DATA = synthetic(300, flags=2)
X = DATA.iloc[:, 3:]
Y = np.rec.fromarrays([DATA["event"] == 1, DATA["time"]], names="dead,days")
ESTIMATORS = {
    "CoxPH": lambda: ld.CoxPH(winsorize=0.01),
    "CoxNet": lambda: ld.CoxNet(0.01, standardize=False),
    "PriorityLasso": lambda: ld.PriorityLasso([[0, 1], [2, 3]], nfolds=2, lambdas=[0.01]),
}


@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_clone_in_a_pipeline_fits_as_the_estimator_does(name):
    estimator, scaled = ESTIMATORS[name](), StandardScaler().fit_transform(X)
    pipeline = make_pipeline(StandardScaler(), clone(estimator)).fit(X, Y)
    direct = estimator.fit(ld.Surv(DATA["time"], DATA["event"]), scaled)
    assert_allclose(pipeline.predict(X), direct.predict(scaled), atol=1e-9)
    assert pipeline.score(X, Y) == pytest.approx(direct.score(scaled, Y)) and not hasattr(clone(direct), "coef_")


def test_a_grid_search_tunes_arguments_and_settings():
    grid = {"penalizer": [5.0, 0.01], "ties": ["breslow"]}
    search = GridSearchCV(ld.CoxNet(), grid, cv=KFold(2), error_score="raise").fit(X, Y)
    assert search.best_params_["penalizer"] == 0.01 and search.cv_results_["mean_test_score"][0] == 0.5
    assert_allclose(search.best_estimator_.coef_, ld.CoxNet(0.01, ties="breslow").fit(data=DATA).coef_, atol=1e-9)


def test_the_score_is_the_concordance_of_r():
    lung = public("lung")
    x, y = lung[["age", "sex"]], np.column_stack([lung["time"], lung["status"] == 2])
    assert ld.CoxPH().fit(x, y).score(x, y) == pytest.approx(0.6028530029, abs=1e-9)


def test_sample_weights_are_case_weights():
    weights = 1.0 + DATA.index.to_numpy() % 3
    fit, repeated = ld.CoxPH("breslow").fit(X, Y, sample_weight=weights), np.repeat(DATA.index, weights.astype(int))
    plain = ld.CoxPH("breslow").fit(X.loc[repeated], Y[repeated])
    assert_allclose(fit.coef_, plain.coef_, atol=1e-8)
    assert fit.score(X, Y, sample_weight=weights) == pytest.approx(fit.score(X.loc[repeated], Y[repeated]))


def test_keywords_come_from_the_declaration_with_their_types():
    keywords = inspect.signature(ld.cv_lsa).parameters
    assert keywords["ties"].annotation == SETTINGS["ties"].type | None and "l1_ratio" not in keywords
    with pytest.raises(ld.LsaDuckError, match=r"'tiez'\. Did you mean 'ties'"):
        ld.CoxPH(tiez="efron")


@pytest.fixture
def config(tmp_path):
    def write(text):
        (tmp_path / "study.toml").write_text(text)
        return tmp_path / "study.toml"

    return write


def test_a_keyword_that_was_not_given_overrides_nothing(config):
    common = 'ties = "breslow"\nfolds = 2\npenalizers = [0.02]\nl1_ratio = 0.9\nmissing = "mean"\npool_below = 3\n'
    expected = {
        "ties": "breslow",
        "folds": 2,
        "penalizers": [0.02],
        "l1_ratio": 0.9,
        "missing": "mean",
        "pool_below": 3,
    }
    assert expected.items() < ld.cv_coxnet(data=DATA, config=config(common)).results_.settings.flat().items()
    assert ld.cv_coxnet(data=DATA, config=config(common), k=3).k_ == 3
    net = clone(ld.CoxNet(config=config(common))).fit(data=DATA)
    assert_allclose(net.coef_, ld.CoxNet(0.02, 0.9, ties="breslow").fit(data=DATA).coef_, atol=1e-9)
    blocks = 'select = "1se"\ngrouped = false\n[[blocks]]\nname = "a"\ncolumns = ["n0", "f0"]\nmax_coef = 2\n'
    with pytest.warns(UserWarning, match="max_coef"):
        study = ld.PriorityLasso().fit(data=DATA, config=config(common + blocks)).results_.settings
    assert (expected | {"select": "1se", "grouped": False}).items() < study.flat().items()
    encoder = ld.CoxEncoder().fit("Surv(time, event) ~ f0", data=DATA, config=config("encoder_penalty = 0.03"))
    assert encoder.penalty_ == {"f0": 0.03}


def test_a_keyword_that_was_given_is_never_lost_to_the_file(config):
    dated = config('index_date = "first"\nend_date = "last"')
    assert ld.CoxPH().fit(data=DATA, config=dated, time="time").n_ == 300
    with pytest.raises(ld.LsaDuckError, match=r"names the outcome.*'time'"):
        ld.CoxPH().fit(data=DATA, config=config('formula = "Surv(time, event) ~ n0"'), time="n1")


@pytest.mark.parametrize("fit", [ld.CoxNet(0.01).fit, lambda **given: ld.cv_coxnet(k=2, penalizers=[0.01], **given)])
def test_incomplete_rows_are_dropped_unasked_up_to_a_tenth(fit):
    a_tenth, more = (DATA.assign(n1=DATA["n1"].mask(DATA.index < count)) for count in (30, 31))
    with pytest.warns(UserWarning, match="30 of 300 rows were dropped"):
        assert fit(data=a_tenth).n_dropped_ == 30
    with pytest.raises(ld.LsaDuckError, match="n1"):
        fit(data=more)
    assert fit(data=more, missing="drop").n_dropped_ == 31


@pytest.mark.parametrize("array", [X.to_numpy()[:, :3], DATA.to_numpy(), X.to_numpy()[0], X.to_numpy().T.tolist()])
def test_an_array_of_another_width_is_refused(array):
    with pytest.raises(ld.LsaDuckError, match=r"The array has \d+ columns, and the model was fitted to 4"):
        ld.CoxNet(0.2, 1.0).fit(X.to_numpy(), Y).predict(array)


def test_an_array_is_not_matched_to_names():
    with pytest.raises(ld.LsaDuckError, match="named columns"):
        ld.CoxPH().fit(X.set_axis(["x0", "x1", "x3", "x4"], axis=1), Y).predict(np.ones((2, 5)))


def test_an_offset_is_given_again_as_an_array_or_by_name():
    offset, formula = DATA["n1"].to_numpy() / 2, "Surv(time, event) ~ n0"
    expected = ld.CoxPH().fit(formula + " + offset(n1 / 2)", data=DATA).predict(DATA)
    fit = ld.CoxPH().fit(formula, data=DATA, offset=offset)
    assert_allclose(fit.predict(DATA, offset=offset), expected, atol=1e-12)
    assert_allclose(fit.predict(DATA.assign(known=offset), offset="known"), expected, atol=1e-12)
    with pytest.raises(ld.LsaDuckError, match="offset="):
        fit.predict(DATA)
    with pytest.raises(ld.LsaDuckError, match="without an offset"):
        ld.CoxPH().fit(formula, data=DATA).predict(DATA, offset=offset)


NAMED = DATA.assign(patient_id=[f"MEMBER{number}" for number in DATA.index])
IDS = NAMED["patient_id"].to_numpy()


@pytest.mark.parametrize(
    "fit",
    [
        lambda: ld.cv_lsa(data=NAMED, folds=2),
        lambda: ld.cv_coxnet(Y, X, id=IDS, k=2, n_penalizers=2),
        lambda: ld.CoxPH(id=IDS).fit(X, Y),
        lambda: ld.PriorityLasso([["n0"], ["f0"]], lambdas=[0.01], nfolds=2, id=IDS).fit(X, Y),
    ],
)
def test_a_pickle_predicts_but_holds_no_patient(fit):
    fitted = fit()
    pickled = pickle.dumps(fitted)
    assert b"MEMBER" not in pickled and X["n0"].to_numpy()[:2].tobytes() not in pickled
    assert_allclose(pickle.loads(pickled).predict(X), fitted.predict(X), rtol=0)


def test_an_unpickled_result_reports_once_it_has_its_data_again(tmp_path):
    fit = pickle.loads(pickle.dumps(ld.cv_lsa(data=NAMED, folds=2)))
    with pytest.raises(ld.LsaDuckError, match="as data="):
        fit.report(tmp_path)
    assert fit.report(tmp_path, data=NAMED).passed


def test_progress_goes_through_logging_alone(caplog, capfd):
    with caplog.at_level(logging.INFO, "lsa_duck"):
        fit = ld.cv_lsa(data=DATA, folds=2)
    assert "Fitting 3 Cox models of 4 coefficients" in caplog.messages and capfd.readouterr() == ("", "")
    assert set(fit.results_.provenance.seconds) == set(caplog.messages)


def test_a_perfect_score_is_1():
    x, y = np.arange(40.0)[:, None], np.column_stack([np.arange(40, 0, -1), np.ones(40)])
    assert ld.CoxNet(0.1).fit(X[["n0"]].to_numpy(), Y).score(x, y) == 1
