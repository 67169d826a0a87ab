import tomllib

import pytest
from support import DATA, public, run, synthetic

from lsa_duck.cli.starter import write_starter
from lsa_duck.errors import CohortError, OptionError
from lsa_duck.settings.study_file import read_settings


def test_the_file_runs_as_it_is_and_holds_no_value(tmp_path):
    extra = {
        "visit": "2020-01-31",
        "constant": 4,
        "empty": None,
        "claim_id": range(5000, 5600),
        "age": ["90+", *range(599)],
        'home "région"': ["SECRET", "south"] * 300,
    }
    synthetic().assign(**extra).rename(columns={"time": "FUTIME"}).to_csv(tmp_path / "a.csv", index=False)
    write_starter(str(tmp_path / "a.csv"), tmp_path / "study.toml", {"threads": "1"})
    text = (tmp_path / "study.toml").read_text(encoding="utf-8")
    settings = tomllib.loads(text)
    assert (settings["format_version"], settings["time"], settings["threads"]) == (1, "FUTIME", 1)
    assert settings["exclude"] == list(extra)[:-1]
    assert not any(word in text for word in ("CHOOSE", "SECRET", "90+", "2020"))
    assert len(run(tmp_path / "a.csv", **read_settings(tmp_path / "study.toml")).results.candidates) == 7


def test_choices_are_marked_and_never_made(tmp_path):
    out = tmp_path / "study.toml"
    write_starter(str(DATA / "lung.csv"), out, {})
    text = out.read_text()
    assert text.count("# CHOOSE:") == 2
    with pytest.raises(CohortError, match=r"(?s)--event-value.*--missing"):
        run(DATA / "lung.csv", **read_settings(out))
    out.write_text(text.replace("# event_value = ...", "event_value = 2").replace("# missing =", "missing ="))
    assert "ph.ecog" in run(DATA / "lung.csv", **read_settings(out)).results.candidates


def test_a_long_table_is_found_from_the_files_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wide = synthetic()
    wide.iloc[:, :3].to_parquet("cohort.parquet")
    wide.melt("patient_id", ["n0", "f0"]).to_parquet("long.parquet")
    write_starter("cohort.parquet", tmp_path / "studies" / "a.toml", {"long_table": "long.parquet"})
    out = tmp_path / "studies" / "a.toml"
    assert out.read_text().count("# CHOOSE:") == 1
    out.write_text(out.read_text().replace("# absent =", "absent ="))
    assert run("cohort.parquet", **read_settings(out)).results.candidates == ["f0", "n0"]


def test_a_give_away_is_left_out_and_an_extreme_value_or_a_missing_outcome_is_marked(tmp_path):
    data = synthetic().assign(enrolled=lambda frame: frame["time"] + 2)
    data = data.assign(n0=data["n0"].mask(data.index == 0, 999), time=data["time"].mask(data.index == 1))
    data.to_csv(extract := tmp_path / "a.csv", index=False)
    write_starter(str(extract), out := tmp_path / "study.toml", {})
    text = out.read_text()
    assert '"enrolled",  # gives the outcome away' in text
    assert text.count("# CHOOSE:") == 2 and "999" not in text
    out.write_text(text.replace("# missing_outcome", "missing_outcome").replace("vouch = []", 'vouch = ["n0"]'))
    assert run(extract, **read_settings(out)).results.flow.dropped_rows == 1


def test_repeated_ids_are_marked_unless_the_rows_are_intervals(tmp_path):
    write_starter(str(DATA / "heart.csv"), tmp_path / "a.toml", {})
    assert read_settings(tmp_path / "a.toml")["entry"] == "start"
    assert "CHOOSE" not in (tmp_path / "a.toml").read_text()
    public("heart").drop(columns="start").to_csv(tmp_path / "b.csv", index=False)
    write_starter(str(tmp_path / "b.csv"), tmp_path / "b.toml", {})
    assert "# CHOOSE: this repeats in 69 rows." in (tmp_path / "b.toml").read_text()


def test_an_existing_file_is_kept(text_file):
    out = text_file("mine", "study.toml")
    with pytest.raises(OptionError, match="exists already"):
        write_starter(str(DATA / "lung.csv"), out, {})
    assert out.read_text() == "mine"
