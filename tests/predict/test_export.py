"""The exported query, run on real databases against `predict`, and parsed back for the other dialects."""

import json
from decimal import Decimal

import numpy as np
import pytest
import sqlglot
from msgspec import structs
from numpy.testing import assert_allclose, assert_array_equal
from sqlglot import exp
from support import cli, run, synthetic

from lsa_duck.errors import OptionError
from lsa_duck.predict.export import DIALECTS, export_sql
from lsa_duck.predict.scores import predict
from lsa_duck.stored import storage
from lsa_duck.stored.model import Baseline, Model

pytestmark = pytest.mark.filterwarnings("ignore:In .* has a level")
TABLE = "new patients; drop table x --"
HORIZONS = [0, 30, 100.5]
KINDS = ("survival", "incidence")


@pytest.fixture
def exported(warehouse):
    """Runs a model's exported query on a frame, and gives the scores in the frame's order."""

    def scores(model, data):
        rows = warehouse.run(export_sql(model, warehouse.dialect, TABLE, HORIZONS), {TABLE: data})
        assert list(rows) == ["patient_id", "lp", "risk", *(f"{kind}_{t}" for kind in KINDS for t in HORIZONS)]
        assert len(rows) == len(data)
        return rows.set_index("patient_id").loc[data.patient_id].to_numpy(dtype=float)

    return scores


def predicted(model, data):
    columns = [predict(model, data, type=kind) for kind in ("lp", "risk")]
    return np.column_stack([*columns, *(predict(model, data, type=kind, times=HORIZONS) for kind in KINDS)])


def test_the_query_agrees_with_predict_whatever_the_column_types(model, cohort, exported):
    expected = predicted(model, cohort)
    assert_allclose(exported(model, cohort), expected, rtol=0, atol=1e-12)
    retyped = cohort.astype({"f0": bool, "f1": float, "plan": float})
    assert_allclose(exported(model, retyped), expected, rtol=0, atol=1e-12)
    as_text = cohort.assign(f0=np.where(cohort.f0, "Y", "N"), site=cohort.site.fillna("NA") + "  ")
    assert_allclose(exported(model, as_text), expected, rtol=0, atol=1e-12)


def test_the_query_holds_its_encodings(encoded, exported):
    levels = [*encoded.preprocessing.rule("region").encoding, "unseen", None]
    data = synthetic(len(levels)).assign(region=levels)
    assert_allclose(exported(encoded, data), predicted(encoded, data), rtol=0, atol=1e-12)


@pytest.mark.filterwarnings("ignore:.*(stratum|strata)")
def test_the_query_gives_incidence_by_stratum_with_a_spline(rivals, exported):
    data, model = rivals
    data = data.head(60).assign(n1=[*data.n1[:56], 50, -50, 1e4, -1e4])
    data.loc[:1, "site"] = ["new", None]
    expected = predicted(model, data)
    assert np.isnan(expected[:2, 2:]).all() and np.isnan(expected[2:, -1]).any() and not np.isnan(expected[:, 0]).any()
    assert_allclose(exported(model, data), expected, rtol=1e-11, atol=1e-9)


@pytest.mark.parametrize("dialect", ["snowflake", "bigquery"])
def test_the_query_of_incidence_parses_in_the_dialects_that_are_not_run(rivals, dialect):
    query = sqlglot.parse_one(export_sql(rivals[1], dialect, TABLE, [5]), read=dialect)
    assert query.named_selects[-1] == "incidence_5"


def test_the_query_of_many_event_times_stays_short(rivals):
    times = np.linspace(0.001, 101, 100_000)
    event, competing = (
        structs.replace(cause, strata=None, baseline=Baseline(times + shift, (times / 100) ** power, 150))
        for cause, shift, power in zip(rivals[1].causes, (0, 1e-4), (1, 1.5))
    )
    query = export_sql(structs.replace(event, competing=competing), "postgres", TABLE, [100])
    assert len(query) < 200_000


def test_extreme_rows_do_not_underflow_and_unusable_rows_get_null(exported):
    model = structs.replace(run(synthetic(300), fractions=[0], folds=2, offset="n1").model, centred=False)
    data = synthetic(7).assign(n0=[30, 1e4, -1e4, 1e100, np.inf, np.nan, 0], n1=[0] * 6 + [np.nan])
    scores = exported(model, data)
    assert_allclose(scores[:4], predicted(model, data.head(4)), rtol=1e-11)
    assert_array_equal(scores[:4, -1], [1, 1, 0, 1])
    assert np.isnan(scores[4:]).all()


def test_a_null_model_gives_the_baseline(model, cohort, exported):
    null = structs.replace(model, coefficients=0 * model.coefficients)
    assert_allclose(exported(null, cohort[["patient_id"]]), predicted(null, cohort), rtol=0, atol=1e-15)


def fitted_to(data, terms, **settings):
    return run(data, formula=f"Surv(time, event) ~ {terms}", fractions=[0], folds=2, **settings).model


def test_a_line_break_stays_in_a_name_and_in_a_level(exported):
    data = synthetic(200).rename(columns={"n0": "Age\n (years)\r\n"}).assign(site=["a\nb", "a\n  b", "a b", "c"] * 50)
    model = run(data, fractions=[0], folds=2).model
    assert len(model.preprocessing.rule("site").levels) == 4
    assert_allclose(exported(model, data), predicted(model, data), rtol=0, atol=1e-12)


def test_booleans_work_inside_expressions_interactions_factors_and_offsets(exported):
    data = synthetic(300).astype({"f0": bool, "f1": bool, "f2": bool, "f3": bool, "n1": "float32"})
    model = fitted_to(data, "I(f0 * n1) + n0:f1 + factor(f2) + offset(f3)")
    assert "complement" in {part.kind for column in model.preprocessing.columns for part in column.parts}
    expected = predicted(model, data)
    assert_allclose(exported(model, data), expected, rtol=0, atol=1e-12)
    as_text = data.assign(f0=np.where(data.f0, "yes", "no"), f1=1.0 * data.f1, f2=np.where(data.f2, "True", "False"))
    assert_allclose(exported(model, as_text), expected, rtol=0, atol=1e-12)


def test_the_deepest_formula_can_be_exported(exported):
    data = synthetic(100)
    model = fitted_to(data, "abs(" * 49 + "n0" + ")" * 49 + " + I(" + " + ".join(["n1"] * 48) + ")")
    assert_allclose(exported(model, data), predicted(model, data), rtol=0, atol=1e-12)


def test_a_flag_that_is_not_0_or_1_gets_null(exported):
    model = fitted_to(synthetic(300), "n0 + n0:f0 + f1", missing="median")
    data = synthetic(6).assign(f0=[0, 1, np.nan, 2, 0.5, 0], f1=["Y", "N", "NA", "Y", "Y", "unknown"])
    scores = exported(model, data)
    assert_allclose(scores[:3], predicted(model, data[:3]), rtol=0, atol=1e-12)
    assert np.isnan(scores[3:]).all()


@pytest.mark.parametrize("trained", [str, float, Decimal])
def test_a_code_finds_its_level_as_text_as_a_double_and_as_a_decimal(exported, trained):
    codes, data = ["250.10", "401.00", "401.90", "100.00", "40000000.00"] * 60, synthetic(300)
    model = fitted_to(data.assign(dx=list(map(trained, codes))), "factor(dx)")
    expected = predicted(model, data.assign(dx=list(map(trained, codes))))
    assert len(set(expected[:, 0])) == 5
    for scored in (float, Decimal, trained):
        new = data.assign(dx=list(map(scored, codes)))
        assert_allclose(predicted(model, new), expected, rtol=0, atol=1e-12)
        assert_allclose(exported(model, new), expected, rtol=0, atol=1e-12)


def test_levels_as_format_version_1_spelled_them_still_match(exported):
    data = synthetic(300).assign(severe=["no!", "yes!"] * 150, grade=["1x", "2x", "3x"] * 100)
    model = fitted_to(data, "severe + grade")
    stored = storage.to_json(structs.replace(model, seen_levels={}))
    for old, new in {b"no!": b"False", b"yes!": b"True", b"1x": b"1.0", b"2x": b"2.0", b"3x": b"3.0"}.items():
        stored = stored.replace(old, new)
    released = storage.from_builtins(json.loads(stored), Model)
    for new in (
        {"severe": [False, True], "grade": [1, 2, 3]},
        {"severe": ["False", "True"], "grade": ["1.0", "2.0", "3.0"]},
    ):
        rows = data.assign(severe=new["severe"] * 150, grade=new["grade"] * 100)
        assert_allclose(predicted(released, rows), predicted(model, data), rtol=0, atol=1e-12)
        assert_allclose(exported(released, rows), predicted(model, data), rtol=0, atol=1e-12)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_users_text_stays_text_in_every_dialect(encoded, dialect):
    query = export_sql(structs.replace(encoded, id='it\'s "id"; --'), dialect, f'db."a.b".{TABLE}', [30])
    (parsed,) = sqlglot.parse(query, read=dialect)
    texts = {node.name for node in parsed.find_all(exp.Literal) if node.is_string}
    texts |= {"".join(piece.name for piece in node.expressions) for node in parsed.find_all(exp.Concat)}
    assert set(encoded.preprocessing.rule("region").encoding) <= texts
    assert parsed.named_selects == ['it\'s "id"; --', "lp", "risk", "survival_30", "incidence_30"]
    assert TABLE in {table.name for table in parsed.find_all(exp.Table)}
    assert dialect != "spark" or "${" not in query


@pytest.mark.parametrize(
    ("dialect", "table", "horizons", "message"),
    [
        ("postgresql", "t", [], "Did you mean 'postgres'"),
        ("duckdb", "a..b", [], "not a table's name"),
        ("duckdb", "", [], "not a table's name"),
        ("duckdb", "t", [9999], "beyond"),
        ("spark", "${env:HOME}", [], "cannot be written"),
        ("bigquery", "t", [], "cannot be written"),
    ],
)
def test_unusable_options_are_refused(model, dialect, table, horizons, message):
    with pytest.raises(OptionError, match=message):
        export_sql(model, dialect, table, horizons)


def test_the_command_prints_or_writes_the_query(model, tmp_path):
    (tmp_path / "model.json").write_bytes(storage.to_json(model))
    arguments = ["export-sql", "model.json", "--dialect", "postgres", "--horizons", "30"]
    assert cli(*arguments, cwd=tmp_path).stdout == export_sql(model, "postgres", "cohort", [30])
    assert cli(*arguments, "--out", "model.json", cwd=tmp_path).returncode == 2
    (tmp_path / "score.sql").write_text(export_sql(model, "duckdb", "earlier", []), encoding="utf-8")
    assert cli(*arguments, "--out", "score.sql", cwd=tmp_path).returncode == 0
    assert (tmp_path / "score.sql").read_text(encoding="utf-8") == export_sql(model, "postgres", "cohort", [30])
