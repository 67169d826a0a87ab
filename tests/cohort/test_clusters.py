import hashlib

import pandas as pd
import pytest
from support import synthetic

from lsa_duck.cohort.load import load_cohort
from lsa_duck.errors import LsaDuckError
from lsa_duck.run.pipeline import open_source
from lsa_duck.settings.study import make_study

DATA = synthetic(300).assign(family=lambda frame: frame.index // 3)
SPELLS = pd.concat([DATA.assign(start=0), DATA[:2].assign(start=500, time=501, family=999)])


def dealt(data, **settings):
    study = make_study({"cluster": "family"} | settings)
    with open_source(data, study) as source:
        cohort = load_cohort(source, study)
        return cohort, cohort.engine.arrow(cohort.rows).to_pandas()


def digest(name, seed):
    return int(hashlib.md5(f"{seed}:{name}".encode()).hexdigest()[:15], 16)


def by_the_rule(data, seed, stratified):
    has_event = data.groupby("family")["event"].max()
    digests = has_event.index.to_series().map(lambda name: digest(name, seed))
    return (digests.groupby(has_event * stratified).rank().astype(int) - 1) % 5 + 1


def test_whole_clusters_are_dealt_by_their_digest(engine_name):
    cohort, rows = dealt(DATA, seed=7, engine=engine_name)
    assert rows["fold"].tolist() == rows["cluster"].map(by_the_rule(DATA, 7, True)).tolist()
    assert rows["tag"].tolist() == [digest(patient, 7) % 2**31 for patient in rows["patient"]]
    assert cohort.census().patients == 300
    assert "family" not in cohort.variables


def test_named_clusters_without_an_id_or_stratification(engine_name):
    data = DATA.drop(columns="patient_id").assign(family=DATA["family"].map("F{:03d}".format))
    _, rows = dealt(data.assign(blank=float("nan")), stratified=False, engine=engine_name)
    assert rows["fold"].tolist() == rows["cluster"].map(by_the_rule(data, 1, False)).tolist()


def test_a_fold_column_that_keeps_clusters_whole_is_followed(engine_name):
    _, rows = dealt(DATA.assign(k=DATA["family"] % 3), fold_column="k", engine=engine_name)
    assert (rows["fold"] == rows["cluster"] % 3 + 1).all()


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        (SPELLS, {"entry": "start"}, "'family' puts 2 patients in more than one cluster"),
        (DATA.assign(k=DATA.index % 2), {"fold_column": "k"}, "'k' puts 100 clusters in more than one fold"),
        (DATA.assign(family=DATA.index % 3), {}, r"'family' has too few clusters for 5 folds \(3,.*fewer --folds"),
        (DATA.assign(family=DATA["family"].mask(DATA.index < 4)), {}, "'family' is missing in 4 of 300"),
        (DATA, {"covariates": ["n0", "family"]}, "'family'.* cannot be"),
    ],
)
def test_clusters_that_cannot_be_dealt_are_refused(data, settings, message):
    with pytest.raises(LsaDuckError, match=message):
        dealt(data, **settings)
