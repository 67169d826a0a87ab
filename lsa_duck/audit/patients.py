"""From the extract's typed columns to the cohort: who is analysed, in which fold, and whether any have a twin."""

from dataclasses import dataclass, replace

from lsa_duck.audit.codes import Codes
from lsa_duck.audit.hold_out import HOLD_OUT, training_rows
from lsa_duck.audit.script import ALL_PATIENTS, Script, Statement, Subject, Test
from lsa_duck.extract.plan import Candidate, Plan
from lsa_duck.settings.concerns import FoldSettings
from lsa_duck.stored.counts import Census
from lsa_duck.stored.results import Results

# The respects in which sql/audit/twins.sql counts patients who are alike.
LIKENESSES = {
    "candidates_period": "a, b, entry, event, period",
    "outcome": "entry, stop, event",
    "period": "entry, event, period",
    "candidates": "a, b",
    "a_outcome": "a, entry, stop, event",
    "b_outcome": "b, entry, stop, event",
    "a": "a",
    "b": "b",
}


@dataclass(frozen=True)
class Variable:
    column: str  # of the cohort
    candidate: Candidate
    is_text: bool
    is_empty: bool  # the run says that it has no known value

    @property
    def is_encoded(self) -> bool:
        return self.candidate.settings.type == "encoded"

    @property
    def is_factor(self) -> bool:
        return self.is_text and not self.is_encoded


@dataclass(frozen=True)
class Patients:
    rows: Statement  # sql/audit/cohort.sql
    slots: Statement
    variables: dict[str, Variable]
    folds: list[int]
    count: int  # of rows, as the run says
    late_entry: bool
    weighted: bool
    clustered: bool
    strata: Statement | None
    extract: Statement  # the rows that were read, less any hold-out
    codes: Codes | None

    def training(self, held_out: int) -> list[int]:
        return [fold for fold in self.folds if fold != held_out]


def check_patients(
    script: Script, plan: Plan, texts: set[str], results: Results, last_time: float, codes: Codes | None
) -> Patients:
    """`texts` names the columns of the script's extract that hold text."""
    flow, roles = results.flow, plan.roles
    variables = {
        c.name: Variable(f"v{i}", c, f"v{i}" in texts, c.implied and flow.missing.get(c.name) == flow.extract_rows)
        for i, c in enumerate(plan.candidates)
    }
    columns = [variable.column for variable in variables.values()]
    key, late_entry = "patient" if "patient" in roles else "row_id", "entry" in roles
    groups: list[str] = [role for role in ("label", "cluster") if role in roles]
    factors = [v.column for v in variables.values() if v.is_factor and not v.is_empty]
    dropping = [v.column for v in variables.values() if v.candidate.settings.missing == "drop" and not v.is_empty]
    carried = [name for name in dict.fromkeys([key, *roles, *columns]) if name not in ("event", "competing", *factors)]
    extract, competing, required = training_rows(script, plan, results), "competing" in roles, [*roles, *dropping]
    rows = script.view(
        "complete", extract=extract, carried=carried, factors=factors, required=required, competing=competing
    )
    hashed = [name for name in [*roles, *columns] if name not in groups]
    folds = _folds(script, rows, key, groups, hashed, texts, results.settings.folds)
    slots = script.table("slots", rows=rows, late_entry=late_entry, competing=competing, longest=last_time or 1.0)
    strata = script.table("strata", rows=rows) if "stratum" in roles else None
    cohort = script.table(
        "cohort",
        rows=rows,
        folds=folds,
        slots=slots,
        strata=strata,
        people=script.people if codes else None,
        key=key,
        roles=list(roles),
        carried=groups + columns,
    )
    numbers = list(range(1, len(results.stages[0].folds) + 1))
    count = results.stages[0].full.rows
    patients = Patients(
        cohort,
        slots,
        variables,
        numbers,
        count,
        late_entry,
        "weight" in roles,
        "cluster" in roles,
        strata,
        extract,
        codes,
    )

    _check_census(script, patients, folds, results)
    whole = [("patient", group) for group in groups if key == "patient"] + [("cluster", "fold")] * ("cluster" in roles)
    for unit, group in whole:
        script.derive("divided", cohort=cohort, unit=unit, group=group, item=(item := script.item()))
        script.claim(Test("one_fold", ALL_PATIENTS), "divided", item)

    halves, prints = {"first_half": columns[::2], "second_half": columns[1::2]}, None
    if codes:
        script.derive("pairs", **codes.entries)
        script.claim(Test("extract", ALL_PATIENTS), "entries", 0, sum(codes.table.patients))
    if codes and codes.as_rows:
        prints = script.view("code_prints", **codes.entries)
        halves["first_half"].append("even_codes")
        halves["second_half"].append("odd_codes")
    profiles = script.shared("profiles", cohort=cohort, several_rows=late_entry, code_prints=prints, **halves)
    script.derive("twins", suspects=script.table("suspects", profiles=profiles), likenesses=LIKENESSES)
    script.claim(Test("twins", ALL_PATIENTS), "twins", 0)
    return patients


def of_competing(script: Script, patients: Patients, results: Results) -> Patients:
    """The same patients in the same folds, which were dealt by the event. `results` are of the competing events."""
    carried = ["cluster"] * patients.clustered + [variable.column for variable in patients.variables.values()]
    rows = script.view("swapped", cohort=patients.rows, carried=carried)
    swapped = replace(patients, rows=rows)
    _check_census(script, swapped, script.view("membership", cohort=rows), results)
    return swapped


def _folds(
    script: Script, rows: Statement, key: str, groups: list[str], hashed: list[str], texts: set[str], how: FoldSettings
) -> Statement:
    common = {"rows": rows, "keys": groups, "salt": f"{how.seed}:"}
    if key == "patient":
        patients = script.shared("identified", **common)
    else:
        numbers = [(name, (i + 0.3) ** 0.5) for i, name in enumerate((n for n in hashed if n not in texts), 1)]
        patients = script.shared("unidentified", numbers=numbers, texts=[n for n in hashed if n in texts], **common)
    dealing = {"folds": how.folds, "strata": ["event"] * how.stratified}
    if not groups:
        return script.table("dealt", units=patients, unit=key, **dealing)
    if "label" in groups:
        folds = script.view("labels", patients=patients)
    else:
        clusters = script.view("clusters", patients=patients, salt=common["salt"])
        folds = script.view("dealt", units=clusters, unit="cluster", **dealing)
    return script.table("placed", patients=patients, folds=folds, key=key, unit=groups[0])


def _check_census(script: Script, patients: Patients, folds: Statement, results: Results) -> None:
    training = {held_out: script.item() for held_out in [*patients.folds, 0]}
    scored = {fold: script.item() for fold in patients.folds}
    members = [(item, fold) for held_out, item in training.items() for fold in patients.training(held_out)]
    members += [(item, fold) for fold, item in scored.items()]
    listed = script.stored("members", members, item=int, fold=int)
    whole = script.item()
    script.derive("census", folds=folds, cohort=patients.rows, extract=patients.extract, members=listed, item=whole)
    script.claim(Test("extract", ALL_PATIENTS), "extract_rows", whole, results.flow.extract_rows)
    script.claim(
        Test("extract", ALL_PATIENTS), "n_rows", training[0], results.flow.extract_rows - results.flow.dropped_rows
    )
    script.claim(Test("one_fold", ALL_PATIENTS), "folds", whole, len(patients.folds))
    if not script.cause:
        script.claim(Test("balance", ALL_PATIENTS), "imbalance", whole)

    def claim(test: Test, item: int, census: Census) -> None:
        high, low = divmod(census.digest, 2**31)
        counts = {"patients": census.patients, "events": census.events, "n_rows": census.rows}
        for quantity, stored in (counts | {"tags_low": low, "tags_high": high}).items():
            script.claim(test, quantity, item, stored)

    for stage in results.stages:
        for fit in stage.fits:
            subject = Subject(fit.fold or 0, stage.block or "")
            claim(
                Test("training_rows", subject),
                training[subject.fold],
                Census(fit.patients, fit.events, fit.rows, fit.digest),
            )
        if results.settings.folds.test_where:
            full = stage.full
            claim(HOLD_OUT, training[0], Census(full.patients, full.events, full.rows, full.digest))
        for fold, fit, weight in zip(patients.folds, stage.folds, stage.fold_weights.tolist()):
            subject, held_out = Subject(fold, stage.block or ""), fit.held_out or Census(0, 0, 0, 0)
            claim(Test("held_out_rows", subject), scored[fold], held_out)
            script.claim(Test("one_fold", ALL_PATIENTS), "n_rows", training[0], fit.rows + held_out.rows)
            if stage.metric.endswith("_deviance"):
                script.claim(Test("loss", subject), "weight", scored[fold], weight, scale=weight)
