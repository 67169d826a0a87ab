"""Try to work a few patients' figures out of the page. Each attempt succeeds once suppression is off."""

import re

import numpy as np
import pandas as pd
import pytest
from support import synthetic

PATIENTS = 1000
OFF = {"suppress_below": 0}
QUICK = {"fractions": [1, 0.3, 0.1, 0.03, 0.01], "horizons": [50]}


def numbers(text):
    return [float(x.replace(",", "").replace("−", "-")) for x in re.findall(r"−?\d[\d,]*\.?\d*(?:e−?\d+)?", text)]


def carriers(data, events, censored, skip=0):
    chosen = [*data.index[data.event == 1][skip : skip + events], *data.index[data.event == 0][skip : skip + censored]]
    return data.index.isin(chosen).astype(int)


def sums_of_squares(page, name):
    """Of a column, in each sample whose mean and SD are printed: the training samples, then all patients."""
    cells = page.row(name)
    sizes = [PATIENTS * 4 / 5] * (len(cells) - 1) + [PATIENTS]
    printed = [(size, numbers(cell)) for size, cell in zip(sizes, cells)]
    return [(size - 1) * pair[1] ** 2 + size * pair[0] ** 2 for size, pair in printed if len(pair) == 2]


def largest_values(page, name):
    """All patients less a training sample is a fold, and a fold less an ordinary one is its outlier."""
    if len(squares := sums_of_squares(page, name)) < 6:
        return []
    by_fold = np.sort(squares[-1] - np.array(squares[:-1]))
    return np.sqrt(by_fold[2:] - by_fold[:2].mean()).tolist()


def with_costs(largest):
    data = synthetic(PATIENTS, flags=1, numbers=1)
    data["cost"] = np.random.RandomState(1).lognormal(8, 0.5, PATIENTS).round(2)
    data.loc[: len(largest) - 1, "cost"] = largest
    return data.assign(part=data.index % 5)


@pytest.mark.parametrize("largest", [[410_000, 440_000, 470_000], [450_000] * 3])
def test_the_largest_costs(report, largest):
    data, settings = with_costs(largest), QUICK | {"fold_column": "part", "vouch": ["cost"]}
    assert largest_values(report(data, **settings, **OFF), "cost") == pytest.approx(largest, rel=0.003)
    page = report(data, **settings)
    assert largest_values(page, "cost") == [] and sums_of_squares(page, "cost") == []
    assert page.term("cost")[-2:] == ["hidden", "hidden"]  # A standard error gives the SD too.
    assert np.log10(page.step("cost")) % 1 == 0


def test_a_cost_too_small_to_hide_the_sd_is_within_its_last_digit(report):
    printed = {tuple(report(with_costs([cost]), **QUICK).row("cost")) for cost in (13_500, 15_500)}
    assert len(printed) == 1 and printed != {("hidden",)}


def events_from_interval(page, name):
    if not (ends := numbers(page.term(name)[-1])):
        return None
    return (2 * 1.96 / np.log(ends[1] / ends[0])) ** 2


def drawn(page):
    """How many unpenalised estimates the forest of section 4 has, and how many lines the chart of paths."""
    forest = page.html.partition('id="model"')[2].partition("</svg>")[0]
    paths = page.html.partition("Coefficients along the penalty grid")[2].partition("</svg>")[0]
    points = len(re.findall(r"<use [^>]*fill: #ffffff", forest)) - 1  # One is the legend's.
    return points, len(re.findall(r'<path d="M [^"L]*(?:L [^"L]*){5}" clip-path', paths))


@pytest.mark.parametrize(("flag", "weight"), [((0, 1), 1), ((1, 0), 1), ((10, 60), 1), ((0, 1), 100)])
def test_the_events_of_a_rare_flag(report, flag, weight):
    data = synthetic(PATIENTS, flags=1, numbers=1).assign(weight=weight)
    data["rare"] = np.take(flag, carriers(data, 6, 24))
    settings = QUICK | ({"weights": "weight"} if weight > 1 else {"exclude": ["weight"]})
    bare, page = report(data, **settings, **OFF), report(data, **settings)
    per_step = (bare.step("rare") / np.ptp(flag)) ** 2
    # With weights the interval is robust: it counts the events whatever their weight, though less exactly.
    assert events_from_interval(bare, "rare") * per_step == pytest.approx(6, abs=1 if weight > 1 else 0.3)
    assert events_from_interval(page, "rare") is None and events_from_interval(page, "f0") > 11
    assert (drawn(bare), drawn(page)) == ((3, 3), (2, 2))
    # Its hazard ratio times its share of the patients is about its share of the events.
    assert page.row("rare") == ["hidden"]


def test_the_few_events_in_which_two_flags_differ_or_meet(report):
    data = synthetic(PATIENTS, flags=0, numbers=1)
    data["wide"], data["narrow"] = carriers(data, 104, 103), carriers(data, 100, 100)
    data["other"] = carriers(data, 100, 100, skip=95)
    for formula, term, events in (("wide + narrow", "wide", 4), ("narrow * other", "narrow:other", 5)):
        settings = QUICK | {"formula": f"Surv(time, event) ~ {formula}", "folds": 3}
        assert events_from_interval(report(data, **settings, **OFF), term) == pytest.approx(events, abs=0.8)
        assert events_from_interval(report(data, **settings), term) is None


def test_a_level_left_out_of_hand_made_indicators(report):
    """Their shares fall short of 1 by the patients at that level."""

    def remainder(left_out, **settings):
        data = synthetic(PATIENTS, flags=0, numbers=1)
        data["a"], data["b"] = data.index < 400, data.index >= 400 + left_out
        page = report(data, method="coxnet", penalizers=[0.05], horizons=[50], **settings)
        return round(PATIENTS * (1 - numbers(page.row("a")[-1])[0] - numbers(page.row("b")[-1])[0]))

    assert remainder(3, **OFF) == 3
    assert remainder(3) == remainder(1)


def test_the_events_between_two_close_horizons(report):
    data = synthetic(PATIENTS, flags=1, numbers=1).assign(event=1)
    data.loc[:2, "time"] = 40.25

    def between(page):
        """Without censoring, the Brier score of one risk r for everyone is r(1 − r)."""
        scores = [numbers(row[1])[0] for row in page.rows if row[0].startswith("without a model")]
        return np.diff([PATIENTS * (1 - np.sqrt(1 - 4 * score)) / 2 for score in scores]).tolist()

    data["time"] = np.where(data.index < 3, 8.25, data.time)
    settings = QUICK | {"horizons": [8, 8.5]}
    assert between(report(data, **settings, **OFF)) == pytest.approx([3], abs=1.5)
    page = report(data, **settings)
    assert between(page) == [] and "Hidden: 1 horizon" in page.text


def test_what_only_some_training_samples_lack(report):
    """A flag that one training sample sets aside, or a level that it pools, has just about the least allowed."""

    def tables(events, **settings):
        data = synthetic(PATIENTS, flags=1, numbers=1)
        data["rare"] = carriers(data, events, 30)
        data["region"] = np.where(carriers(data, events, 30, skip=50), "c", np.where(data.index % 2, "a", "b"))
        page = report(data, min_events=5, **QUICK, **settings)
        return [row for row in page.rows if row[0].startswith("region ")], page.row("rare")

    assert "–" in tables(5, **OFF)[1] and "–" not in tables(10, **OFF)[1]
    assert tables(5) == tables(10)


@pytest.mark.parametrize("level", ["Aland", "Zembla: the north [sic]"])  # as the reference, and not
def test_the_label_of_a_kept_level(report, level):
    data = synthetic(PATIENTS, flags=1, numbers=1)
    data["region"] = np.where(carriers(data, 7, 2), level, np.where(data.index % 2, "b", "c"))
    settings = QUICK | {"compare_exact": True}
    assert level in report(data, **settings, **OFF).text
    page = report(data, **settings)
    assert level[:5] not in page.html and "(rare level 1)" in page.text and "region[c]" in page.labels


def test_the_code_of_a_long_table(report, tmp_path):
    data = synthetic(PATIENTS, flags=0, numbers=1)
    has = {"E11": carriers(data, 100, 100), "B20_rare": carriers(data, 6, 1, skip=200)}
    rows = [pd.DataFrame({"id": data.patient_id[flag == 1], "code": code, "value": 1}) for code, flag in has.items()]
    strangers = pd.DataFrame({"id": [1, 2, 3], "code": "E11", "value": 1})
    pd.concat([*rows, strangers]).to_csv(tmp_path / "long.csv", index=False)
    settings = QUICK | {"long_table": str(tmp_path / "long.csv"), "long_columns": ["id", "code", "value"]}
    bare, page = report(data, **settings, **OFF), report(data, **settings)
    assert "B20_rare" in bare.labels and "were not used: 3." in bare.text
    assert "B20_rare" not in page.html and {"E11", "(rare code 1)"} <= set(page.labels)
    assert "were not used: hidden." in page.text


def test_a_charts_coordinates_hold_no_more_than_a_reader_sees(report):
    page = report(synthetic(), **QUICK)
    drawn_at = [attributes.get(key, "") for _, attributes in page.elements for key in ("d", "x", "y")]
    decimals = re.findall(r"\.\d+", " ".join(drawn_at))
    assert len(decimals) > 100 and max(map(len, decimals)) == 2


def test_the_events_among_those_who_lack_a_value(report):
    """The indicator's hazard ratio times their count is about their events."""

    def lacking(events):
        data = synthetic(PATIENTS, flags=0, numbers=2)
        data["n1"] = data.n1.where(carriers(data, events, 60 - events) == 0)
        page = report(data, missing="median", missing_indicators=True, **QUICK)
        return next(row[1] for row in page.rows if row[0] == "n1" and len(row) == 3)

    assert (lacking(6), lacking(30)) == ("hidden", "60")


def test_the_audits_statements_hold_no_rare_label_and_no_limit(written, tmp_path):
    data = synthetic(PATIENTS, flags=0, numbers=1)
    data["region"] = np.where(carriers(data, 7, 2), "Zembla", np.where(data.index % 2, "b", "c"))
    has = {"E11": carriers(data, 100, 100), "B20_rare": carriers(data, 6, 1, skip=200)}
    rows = [pd.DataFrame({"id": data.patient_id[flag == 1], "code": code, "value": 1}) for code, flag in has.items()]
    pd.concat(rows).to_csv(tmp_path / "long.csv", index=False)
    page = written(data, "--long-table", tmp_path / "long.csv", "--long-columns", "id,code,value", "--winsorize", 0.003)
    limit = repr(page.results.stages[0].full.preprocessing.rule("n0").high)[:5]
    runnable = (page.folder / "audit.sql").read_text(encoding="utf-8")
    statements = " ".join(text for name, text in page.blocks.items() if str(name).startswith("sql-"))
    assert all(secret in runnable for secret in ("Zembla", "B20_rare", limit))
    assert "Zembla" not in page.html and "B20_rare" not in page.html and limit not in statements


@pytest.fixture(scope="module")
def planted(report):
    """A study with few patients behind a knot, a stratum, subgroups, a period and a hold-out: bare, and cleared."""
    data = synthetic(PATIENTS + 300, flags=1, numbers=2).assign(year=lambda frame: 2010 + (frame.index >= PATIENTS))
    data["site"] = np.where(carriers(data, 4, 3), "Zembla", np.where(data.index % 2, "north", "south"))
    data.loc[carriers(data, 5, 60, skip=10) == 1, "site"] = "quiet"
    data["arm"] = np.where(carriers(data, 3, 2, skip=80), "Lonely", np.array(["a", "a", "b", "b", "c"])[data.index % 5])
    data["wide"], data["narrow"] = carriers(data, 154, 153, skip=90), carriers(data, 150, 150, skip=90)
    data["seldom"] = carriers(data, 21, 40, skip=250)
    data["dose"] = np.where(carriers(data, 5, 25, skip=300), 5, 0) + np.random.RandomState(2).rand(len(data))
    data["lab"] = (4321 + 7 * data.n1).where((data.index < PATIENTS) | (data.index % 15 == 0)).abs() ** 1.01
    data["cost"] = np.random.RandomState(1).lognormal(8, 0.5, len(data)).round(2)
    data.loc[PATIENTS, "cost"] = 450_000
    terms = "rcs(n0, 4) + rcs(dose, c(0.1, 3, 5.5)) + seldom + f0 + lab + cost + strata(site)"
    settings = {"formula": f"Surv(time, event) ~ {terms}", "keep": ["seldom", "f0"], "missing": "median"}
    settings |= QUICK | {"test_where": "year > 2010", "subgroups": ["arm", "wide", "narrow"], "drift": True}
    return data, report(data, **settings, **OFF), report(data, **settings)


def cells(page, file, **wanted):
    table = page.table(file)
    return table[(table[list(wanted)] == pd.Series(wanted)).all(axis=1)]


def test_the_patients_value_at_a_knot(planted, report):
    data, bare, page = planted
    exact = np.quantile(data.n0[:PATIENTS], [0.05, 0.35, 0.65, 0.95])
    knots = [cells(its, "equation.csv", part="knot", name="rcs(n0, 4)").value.astype(float) for its in (bare, page)]
    assert knots[0].tolist() == pytest.approx(exact) and knots[1].tolist() == pytest.approx(exact, abs=0.05)
    assert not any(page.holds(f"{abs(knot):.4f}") for knot in exact)
    few = report(synthetic(150), formula="Surv(time, event) ~ rcs(n0, 4)", keep=["n0"], **QUICK)
    assert [few.row(f"rcs(n0, 4) knot {j}") == ["hidden"] for j in (1, 2, 3, 4)] == [True, False, False, True]
    assert "needs a hidden value" in few.text


def test_the_events_beyond_a_knot(planted):
    """The band of a bend that five events support is as wide as five events make it."""
    assert [its.labels.count("unpenalised, 95%") for its in planted[1:]] == [2, 1]


def test_the_events_of_a_stratum(planted):
    data, bare, page = planted
    quiet = data[data.site == "quiet"]

    def events(page):
        """The baseline hazard, times about the patients at risk."""
        found = cells(page, "equation.csv", part="baseline", name="site=quiet").value.tolist()
        found += cells(page, "equation.csv", part="baseline", name="quiet").value.tolist()
        return [float(hazard) * np.mean([len(quiet), (quiet.time > 50).sum()]) for hazard in found]

    assert events(bare) == pytest.approx([((quiet.time <= 50) & (quiet.event == 1)).sum()], abs=1.5)
    assert events(page) == [] and page.holds("north")
    assert bare.holds("Zembla") and not page.holds("Zembla")


def sizes(page, column):
    table = cells(page, "follow_up.csv", sample="training").set_index("group").patients
    return {name: int(size) for name, size in table.items() if name.startswith(column) and size != "hidden"}


def test_a_subgroup_from_its_complement(planted):
    _, bare, page = planted
    assert PATIENTS - sum(size for name, size in sizes(bare, "arm").items() if "Lonely" not in name) == 5
    assert list(sizes(page, "arm")) == ["arm=a", "arm=b"] and not page.holds("Lonely")
    # The measures go too: observed over expected has an interval that counts a group's events.
    rows = cells(page, "performance.csv", sample="out_of_fold", measure="observed_expected").set_index("group")
    assert [bool(rows.estimate[name]) for name in ("arm=a", "arm=c", "arm=(rare level 1)")] == [True, False, False]
    assert rows.reason["arm=c"].startswith("hidden")


def test_the_patients_in_whom_two_subgroups_differ(planted):
    _, bare, page = planted
    assert sizes(bare, "wide")["wide=1"] - sizes(bare, "narrow")["narrow=1"] == 7
    assert len(sizes(page, "wide")) == 2 and sizes(page, "narrow") == {}


def test_a_flags_events_in_one_period(planted):
    """Its ratio in a period, times its share of the patients, is about its share of that period's events."""
    bare, page = (its.section("hazards") for its in planted[1:])
    assert len(numbers(" ".join(bare.row("seldom")[1:4]))) == 3
    assert page.row("seldom")[:4] == ["hidden"] * 4 and "seldom" not in page.labels
    assert "hidden" not in page.row("f0") + page.row("seldom")[4:] + planted[2].term("seldom")


def test_a_hold_outs_largest_cost_and_few_known_values(planted):
    data, bare, page = planted

    def figure(page, variable, statistic):
        return cells(page, "characteristics.csv", sample="test", variable=variable, statistic=statistic).value.item()

    assert float(figure(bare, "cost", "sd")) * 300**0.5 == pytest.approx(450_000, rel=0.01)
    assert figure(page, "cost", "sd") == figure(page, "cost", "mean") == "hidden" != figure(page, "cost", "median")
    assert float(figure(bare, "lab", "upper_quartile")) == pytest.approx(data.lab[PATIENTS:].quantile(0.75))
    assert figure(page, "lab", "upper_quartile") == "hidden"


def test_the_patients_between_two_thresholds(report):
    """Net benefit times the patients is those found less the odds times the others, and both are whole numbers."""
    data = synthetic(PATIENTS, flags=1, numbers=1).assign(event=1)

    def benefits(**settings):
        page = report(data, thresholds=[0.5, 0.502], **QUICK, **settings)
        return [float(value) for value in cells(page, "performance.csv", measure="net_benefit").estimate if value]

    first, second = benefits(**OFF)
    found = [(tp, fp) for tp in range(PATIENTS) if (fp := round(tp - first * PATIENTS)) >= 0]
    odds, fewer = 0.502 / 0.498, [(a, b) for a in range(11) for b in range(11 - a) if a + b]
    assert any(abs(tp - a - odds * (fp - b) - second * PATIENTS) < 1e-6 for tp, fp in found for a, b in fewer)
    assert benefits() == [first]


def test_a_few_censored_patients_beside_competing_events(report):
    """They are everyone less both kinds of event, and the median follow-up is the time of one of them."""
    data = synthetic(PATIENTS, flags=1, numbers=1).assign(event=lambda frame: 2 - frame.event)
    data.loc[:5, ["time", "event"]] = [[777.0 + j, 0] for j in range(6)]
    settings = QUICK | {"event_value": 1, "competing": [2]}
    bare, page = (report(data, **settings, **more).table("follow_up.csv").iloc[0] for more in (OFF, {}))
    assert (
        int(bare.patients) - int(bare.events) - int(bare.competing) == 6 and 777 <= float(bare.median_follow_up) < 783
    )
    assert page.events == page.competing == page.median_follow_up == "hidden"


def test_the_ids_and_levels_in_a_hold_outs_condition_or_a_stratum(written):
    data = synthetic(flags=1, numbers=1)
    data["site"] = np.where(carriers(data, 4, 3), "Zembla", np.where(data.index % 2, "north", "south"))
    condition = "patient_id > 7105850 and site != 'Zembla'"
    page = written(data, "--test-where", condition, "--strata", "site", "--fractions", "1,0.1", "--horizons", 50)
    assert condition in (page.folder / "results.json").read_text() and "patient_id > ? and site != ?" in page.text
    assert not page.holds("Zembla") and not re.search(r"7,?105,?850|7\.10585", page.text)
