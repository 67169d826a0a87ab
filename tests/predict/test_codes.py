"""Scoring with codes that stay rows, held to the same model with a column for each."""

import numpy as np
import pandas as pd
import pytest
import sqlglot
from msgspec import structs
from numpy.testing import assert_allclose
from support import run, synthetic
from warehouses import Warehouse, on_duckdb

from lsa_duck.api.validation import Validation
from lsa_duck.errors import CohortError, OptionError
from lsa_duck.extract.table import Delivery
from lsa_duck.predict.export import DIALECTS, export_sql
from lsa_duck.predict.scores import predict, write_scores
from lsa_duck.run.validation import validate
from lsa_duck.settings.concerns import EngineSettings, SourceSettings
from lsa_duck.stored import storage
from lsa_duck.stored.model import Model
from lsa_duck.stored.recipe import Component

pytestmark = pytest.mark.filterwarnings("ignore:.* long table")

AS_ROWS = ["E11.9", "250.1", "it's ${x}", "1002", "visits"]
CODES = [*AS_ROWS, "kept"]
HORIZONS = [20, 60]
DUCKDB = Warehouse("duckdb", on_duckdb)
FRAME = SourceSettings(long_table="(a frame)")

_random = np.random.RandomState(2)
COHORT = synthetic(500, 2, flags=1, numbers=1).assign(site=_random.choice(["a", "b"], 500))
COHORT["event"] *= 1 + (_random.random_sample(500) < 0.4)
WIDE = COHORT.assign(**{name: 1.0 * (_random.random_sample(500) < 0.3) for name in CODES})
WIDE["visits"] *= _random.randint(1, 9, 500)
LONG = WIDE.melt("patient_id", CODES, "code").query("value > 0").sample(frac=1, random_state=1, ignore_index=True)


def with_rows(long, *rows):
    return pd.concat([long, pd.DataFrame(rows, columns=long.columns)], ignore_index=True)


def as_rows(model, names=AS_ROWS):
    """The same model as a fit gives it when these codes stay rows."""
    columns = [
        structs.replace(column, parts=[Component(column.name, "code")]) if column.name in names else column
        for column in model.preprocessing.columns
    ]
    return structs.replace(
        model,
        inputs={name: source for name, source in model.inputs.items() if name not in names},
        preprocessing=structs.replace(model.preprocessing, columns=columns, rules={}),
        long_table=structs.replace(model.long_table, measured=["visits"]),
        competing=model.competing and as_rows(model.competing, names),
    )


def fitted(long):
    settings = {"event_value": 1, "competing": [2], "strata": ["site"], "absent": "zero", "fractions": [0], "folds": 2}
    return run(Delivery(COHORT, long), long_table="(a frame)", method="lsa", min_prevalence=0.01, **settings).model


@pytest.fixture(scope="module")
def plain():
    return fitted(LONG)


@pytest.fixture(scope="module")
def coded(plain, tmp_path_factory):
    (path := tmp_path_factory.mktemp("codes") / "model.json").write_bytes(storage.to_json(as_rows(plain)))
    return Model.load(path)


def all_scores(model, data, source=FRAME):
    columns = [predict(model, data, type=kind, source=source) for kind in ("lp", "risk")]
    over_time = [predict(model, data, type=kind, times=HORIZONS, source=source) for kind in ("survival", "incidence")]
    return np.column_stack(columns + over_time)


@pytest.fixture(scope="module")
def expected(plain):
    scores = all_scores(plain, WIDE, SourceSettings())
    assert_allclose(
        scores[:, 0], (WIDE[plain.preprocessing.names] - plain.preprocessing.means) @ plain.beta, atol=1e-12
    )
    return scores


def lp(model, long, cohort=COHORT, engine="duckdb"):
    return predict(model, Delivery(cohort, long), type="lp", source=FRAME, engine=EngineSettings(engine=engine))


def test_every_score_is_that_of_the_columns(coded, expected, tmp_path):
    assert_allclose(all_scores(coded, Delivery(COHORT, LONG)), expected, atol=1e-12)
    LONG.to_csv(tmp_path / "long.csv", index=False)
    source = SourceSettings(long_table=str(tmp_path / "long.csv"))
    write_scores(coded, COHORT, tmp_path / "scores.parquet", HORIZONS, as_curves=False, source=source)
    written = pd.read_parquet(tmp_path / "scores.parquet").set_index("patient_id")
    assert_allclose(written.loc[COHORT.patient_id], expected, atol=1e-12)


def test_rows_keep_their_order_on_each_engine_with_some_codes_as_columns(coded, expected, engine_name):
    order, columns = [*range(499, 0, -2), 1, 1], ["visits", "1002"]
    scores = lp(coded, LONG[~LONG.code.isin(columns)], WIDE.loc[order, [*COHORT, *columns]], engine_name)
    assert_allclose(scores, expected[order, 0], atol=1e-12)


def test_other_forms_of_the_codes_give_the_same_scores(coded, expected, tmp_path):
    WIDE.to_csv(tmp_path / "wide.csv", index=False)
    repeated = pd.concat([LONG, LONG[LONG.code == "E11.9"]])
    for scores in (
        predict(coded, WIDE, type="lp"),
        predict(coded, tmp_path / "wide.csv", type="lp"),
        lp(coded, with_rows(repeated, (COHORT.patient_id[0], "other", 7)).assign(code=lambda f: f.code.str.lower())),
    ):
        assert_allclose(scores, expected[:, 0], atol=1e-12)


def test_a_code_without_a_row_is_absent_and_counted(plain, coded):
    with pytest.warns(UserWarning, match="2 of the model's covariates have no row"):
        scores = lp(coded, LONG[~LONG.code.isin(["1002", "visits"])])
    assert_allclose(scores, predict(plain, WIDE.assign(**{"1002": 0, "visits": 0}), type="lp"), atol=1e-12)


@pytest.mark.parametrize(
    ("long", "message"),
    [
        (LONG.assign(value=LONG.value.mask(LONG.code == "1002", 2)), "1 codes are flags in the model.*'1002'"),
        (LONG.assign(value=LONG.value.mask(LONG.code == "E11.9")), "without a value for 1 codes.*'E11.9'"),
        (pd.concat([LONG, LONG[LONG.code == "visits"]]), "repeats .* pairs"),
        (LONG.drop(columns="value"), "no column of values.*'visits'"),
        (LONG.replace("250.1", "250.10"), "differ from the model's only in .*'250.10'"),
        (with_rows(LONG, (COHORT.patient_id[0], "01002", 1)), "differ from the model's only in .*'01002'"),
        (LONG.assign(code="dx " + LONG.code), "None of the long table's"),
    ],
)
def test_what_would_be_guessed_is_refused(coded, long, message):
    with pytest.raises(CohortError, match=message):
        lp(coded, long)


def test_the_codes_cannot_be_forgotten_or_left_empty(coded):
    with pytest.raises(CohortError, match=r"lacks 6 columns .*--long-table"):
        predict(coded, COHORT, type="lp")
    with pytest.raises(CohortError, match=r"'1002'. .* no row meant 0"):
        predict(coded, WIDE.assign(**{"1002": WIDE["1002"].replace(0, np.nan)}), type="lp")


def test_a_rare_code_that_training_told_apart_is_another_code(expected):
    patient = COHORT.patient_id[WIDE["250.1"] == 0].iloc[0]
    long = with_rows(LONG, (patient, "250.10", 1))
    model = as_rows(fitted(long))
    for known in (model, model.competing):  # as when it is too rare to be listed
        known.long_columns.pop("250.10")
    alone = COHORT.patient_id == patient
    assert_allclose(lp(model, long[long.patient_id == patient], COHORT[alone]), expected[alone, 0], atol=1e-8)
    assert_allclose(lp(model, long.replace("250.10", "250.100")), expected[:, 0], atol=1e-8)
    assert_allclose(queried(DUCKDB, model, COHORT, long), expected, atol=1e-8)
    with pytest.raises(CohortError, match=r"differ from the model's only in .*'1002.0'"):
        lp(model, long.replace("1002", "1002.0"))


def test_a_row_without_a_value_is_1_if_training_had_no_value_for_the_code(expected):
    long = LONG.assign(value=LONG.value.mask(LONG.code.isin(["1002", "kept"])))
    model = as_rows(fitted(long))
    assert_allclose(lp(model, long), expected[:, 0], atol=1e-9)
    assert_allclose(queried(DUCKDB, model, COHORT, pd.concat([long, long[long.code == "1002"]])), expected, atol=1e-9)


def test_a_validation_is_that_of_the_columns(plain, coded, tmp_path):
    def figures(model, data, out=None, **given):
        return Validation(validate(model, data, {"horizons": [40]} | given, out, [])).to_frame().estimate

    reference = figures(plain, WIDE)
    assert reference.notna().sum() > 5
    assert_allclose(figures(coded, Delivery(COHORT, LONG), tmp_path, long_table="(a frame)"), reference, atol=1e-8)
    assert_allclose(figures(coded, WIDE, tmp_path), reference, atol=1e-8)


def queried(warehouse, model, cohort, long, **options):
    """The scores of the exported query, in the cohort's order."""
    query = export_sql(model, warehouse.dialect, "cohort", HORIZONS, "long codes", **options)
    rows = warehouse.run(query, {"cohort": cohort, "long codes": long})
    assert len(rows) == len(cohort)
    return rows.set_index("patient_id").loc[cohort.patient_id].to_numpy(dtype=float)


def test_the_query_joins_the_long_table_as_predict_does(coded, expected, warehouse):
    """Each of the last five patients has a fault for which `predict` would refuse the table."""
    last = COHORT.patient_id[-5:].tolist()
    long = pd.concat([LONG, LONG[LONG.code.isin(["E11.9", "kept"])]])
    long = long[~long.patient_id.isin(last)].replace({"E11.9": " e11.9 ", "1002": "1002.0"})
    faults = [("1002", 2), ("250.1", np.nan), ("visits", np.inf), ("kept", 3), ("visits", 2)]
    long = with_rows(
        long, *((id_, *fault) for id_, fault in zip(last, faults)), (last[-1], "visits", 2), (1, "1002", 1)
    )
    scores = queried(warehouse, coded, COHORT, long.astype({"patient_id": float}))
    assert_allclose(scores[:-5], expected[:-5], atol=1e-9)
    assert np.isnan(scores[-5:]).all()


def test_the_query_takes_bare_numeric_codes_columns_or_a_missing_value(plain, coded, expected):
    assert_allclose(queried(DUCKDB, plain, COHORT, LONG, long_columns=list(LONG)), expected, atol=1e-9)
    wide = on_duckdb(export_sql(coded, "duckdb", "cohort", HORIZONS), {"cohort": WIDE})
    assert_allclose(wide.set_index("patient_id").loc[COHORT.patient_id], expected, atol=1e-9)

    numeric = LONG[LONG.code.isin(["250.1", "1002"])].drop(columns="value").astype({"code": float})
    with pytest.raises(OptionError, match="needs the values of 'visits'"):
        queried(DUCKDB, coded, COHORT, numeric, long_columns=list(numeric))
    flags = structs.replace(coded, long_table=structs.replace(coded.long_table, header=list(numeric), measured=[]))
    assert_allclose(queried(DUCKDB, flags, COHORT, pd.concat([numeric] * 2))[:, 0], lp(flags, numeric), atol=1e-12)

    lab = structs.replace(plain, long_columns=plain.long_columns | {"visits": "missing"})
    scores = queried(DUCKDB, lab, COHORT, LONG, long_columns=list(LONG))
    assert_allclose(scores, np.where(WIDE[["visits"]] > 0, expected, np.nan), atol=1e-9)


@pytest.mark.parametrize("dialect", DIALECTS[-2:])
def test_codes_stay_text_in_the_dialects_that_are_not_run(coded, dialect):
    tree = sqlglot.parse_one(export_sql(coded, dialect, "cohort", HORIZONS, "claims.codes"), read=dialect)
    assert {name.lower() for name in CODES} <= {literal.name for literal in tree.find_all(sqlglot.exp.Literal)}
    assert ("claims", "codes") in {(table.db, table.name) for table in tree.find_all(sqlglot.exp.Table)}
