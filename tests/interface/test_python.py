import pytest
from numpy.testing import assert_array_equal
from support import DATA, REFERENCE, ROOT, cli, public, run, synthetic

import lsa_duck as ld
from lsa_duck.settings.manual import with_tables
from lsa_duck.stored.results import Results


def test_a_result_displays_plots_reports_and_reloads(tmp_path):
    data = synthetic().rename(columns={"n0": "<b>"})
    fit = ld.cv_lsa("Surv(time, event) ~ .", data=data, id="patient_id")
    assert fit.selected_features()[0] == "<b>" and "<b>" in repr(fit)
    assert "&lt;b&gt;" in fit._repr_html_()
    assert len(fit.plot().axes) >= 3
    assert fit.report(tmp_path, horizons=[20]).passed
    assert_array_equal(ld.load_model(tmp_path).predict(data, times=[20]), fit.predict(data, times=[20]))
    assert Results.load(tmp_path / "results.json").stages[0].choice.selected == fit.fraction_


def test_an_unfitted_model_says_so():
    assert not hasattr(ld.CoxPH(), "coef_")
    with pytest.raises(ld.LsaDuckError, match="not fitted yet"):
        ld.CoxNet().predict(synthetic())


def test_files_of_format_version_1_still_open(tmp_path):
    stored = REFERENCE / "format_1"
    assert cli("verify", stored, DATA / "flchain.csv").returncode == 0
    assert ld.load_model(stored).predict(public("flchain")[:1], times=[365])[0, 0] == pytest.approx(
        0.2803960202, abs=1e-9
    )
    assert cli("fit", DATA / "flchain.csv", "--config", stored / "study.toml", "--out", tmp_path).returncode == 0
    assert ld.load_model(tmp_path).coef_ == pytest.approx(ld.load_model(stored).coef_, abs=1e-7)


def test_a_token_in_an_address_is_not_stored():
    stored = run(synthetic(), spark_master="sc://host:15002/;token=s3cret", fractions=[0.1]).results.to_json()
    assert b"sc://host:15002" in stored and b"s3cret" not in stored


def test_the_manuals_tables_of_settings_are_their_declarations():
    text = (ROOT / "docs" / "study.md").read_text(encoding="utf-8")
    assert text == with_tables(text), "Run: python -m lsa_duck.settings.manual docs/study.md"
