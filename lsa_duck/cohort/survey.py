"""A first look at an extract: which columns seem to be the outcome, and what each of the others holds."""

from dataclasses import dataclass, replace

from lsa_duck.cohort.load import examine
from lsa_duck.cohort.profile import Profile
from lsa_duck.cohort.screen.candidates import Findings, screen
from lsa_duck.errors import CohortError
from lsa_duck.extract.conversions import DATE_CANDIDATE
from lsa_duck.extract.entries import CodeTable
from lsa_duck.extract.expressions import column as column_expression
from lsa_duck.extract.fields import Fields, Reading, Request, read_fields
from lsa_duck.extract.plan import Candidate
from lsa_duck.extract.source import read_source
from lsa_duck.extract.table import Extract
from lsa_duck.settings.concerns import DEFAULT_ID, MAX_COEFFICIENTS, ColumnSettings
from lsa_duck.settings.study import Study

# Tried in turn where the default is absent. ADaM's CNSR is not among them: its 1 means censored.
USUAL_NAMES = {
    "id": [DEFAULT_ID, "id", "person_id", "member_id", "subject_id", "patid", "usubjid", "rowid", "row_id"],
    "time": [
        "time",
        "futime",
        "stop",
        "tstop",
        "duration",
        "followup",
        "follow_up",
        "followup_days",
        "survivaltime",
        "aval",
    ],
    "event": ["event", "status", "death", "died", "dead", "outcome"],
}
USUAL_STARTS = {"stop": "start", "tstop": "tstart"}
MOST_LEVELS = 200
_READINGS: dict[str, Reading] = {"id": "id", "index_date": "date", "end_date": "date"}


@dataclass(frozen=True)
class Column:
    kind: str  # flag, number, factor or dates; empty if it cannot be read
    missing: int = 0
    levels: int = 0
    fault: str = ""  # why it cannot be used as it is
    codes: int = 0  # of the event: its different values


@dataclass(frozen=True)
class Survey:
    description: str
    rows: int
    roles: dict[str, str]  # the column that each setting names
    guessed: set[str]  # among the roles
    outcome: dict[str, Column]
    candidates: dict[str, Column]
    findings: Findings | None  # None until the outcome is settled
    codes: CodeTable | None = None  # of a long table. None of them is among the `candidates`.
    labels: int = 0  # those codes that have a name
    unmatched_rows: int = 0


def survey(extract: Extract, study: Study) -> Survey:
    roles, guessed = _roles(extract, study)
    readings = {name: _READINGS.get(role, "number") for role, name in roles.items() if name in extract.names}
    requests = [Request(name, readings.get(name, "auto")) for name in extract.names]
    if roles["event"] in readings:  # It may be a label, to be compared with event_value.
        requests = [Request(name, "auto" if name == roles["event"] else reading) for name, reading in requests]
    fields = read_fields(extract, requests, study.source)
    rows, columns = _profile(extract, fields, roles)
    for request, refusal in fields.refused.items():
        fault = "holds dates" if refusal == DATE_CANDIDATE else f"{refusal.fault}. {refusal.remedy}"
        columns[request.name] = Column("dates" if refusal == DATE_CANDIDATE else "", fault=fault)
    candidates = {name: columns[name] for name in extract.names if name not in (*readings, *extract.in_index)}
    usable = [name for name, column in candidates.items() if not column.fault]
    return Survey(
        extract.description,
        rows,
        roles,
        guessed,
        {name: columns[name] for name in readings},
        {name: column for name, column in candidates.items() if name not in extract.long_columns},
        _screened(extract, study.replace(**roles), usable),
        extract.codes,
        len(extract.labels),
        extract.unmatched_rows,
    )


def _screened(extract: Extract, study: Study, candidates: list[str]) -> Findings | None:
    if len(candidates) > MAX_COEFFICIENTS or not (candidates or (extract.codes and extract.codes.as_rows)):
        return None
    study = study.replace(exclude=sorted({*extract.names} - {*candidates}), missing="median")
    draft = examine(read_source(extract, study), study).draft
    return screen(draft) if draft else None


def _roles(extract: Extract, study: Study) -> tuple[dict[str, str], set[str]]:
    follow_up = ["index_date", "end_date"] if study.outcome.index_date else ["time"]
    roles, guessed = {}, set()
    for role in ["id", "entry", *follow_up, "event", "weights", "offset"]:
        name, usual = study.flat()[role], USUAL_NAMES.get(role, [])
        if name in (None, role) and (guess := next(filter(None, map(extract.find, usual)), None)):
            name = guess
            guessed |= {role} if guess.casefold() != usual[0] else set()
        if name:
            roles[role] = extract.find(name) or name
    start = USUAL_STARTS.get(roles.get("time", "").casefold())
    if start and "entry" not in roles and (guess := extract.find(start)):
        roles["entry"] = guess
        guessed.add("entry")
    return roles, guessed


def _profile(extract: Extract, fields: Fields, roles: dict[str, str]) -> tuple[int, dict[str, Column]]:
    readable = {field.column: (request.name, field.kind) for request, field in fields.by_request.items()}
    # The profile counts any column's missing values, and takes the range of those that are not "text".
    kinds: dict[str, str] = {column: "text" if kind == "date" else kind for column, (_, kind) in readable.items()}
    candidates = {
        column: Candidate(name, column_expression(name), "auto", ColumnSettings())
        for column, (name, _) in readable.items()
        if name not in roles.values()
    }
    if not kinds:
        raise CohortError(*fields.problems)
    profile = Profile(extract.engine, fields.rows, kinds, candidates)
    if not profile.rows:
        raise CohortError("The extract has no rows.")
    columns = {name: _column(profile, column) for column, (name, _) in readable.items()}
    for column, (name, _) in readable.items():
        known = profile.rows - columns[name].missing
        if name == roles.get("time") and known and profile.range(column)[0] < 0:
            columns[name] = replace(columns[name], fault="has negative values. Correct or remove those rows.")
        if name == roles["event"] and columns[name].kind != "flag":
            codes = extract.engine.fetch_row("extract/different", rows=fields.rows, column=column)["different"]
            columns[name] = replace(columns[name], codes=codes)
        if name == roles.get("id") and "entry" not in roles:
            counted = extract.engine.fetch_row("extract/different", rows=fields.rows, column=column)["different"]
            if counted < known:
                fault = f"repeats in {known - counted:,} rows. Keep one row a patient, or set entry."
                columns[name] = replace(columns[name], fault=fault)
    return profile.rows, columns


def _column(profile: Profile, column: str) -> Column:
    missing, text = profile.missing(column), profile.kinds[column] == "text"
    known, different = profile.rows - missing, profile.distinct(column)
    kind = "factor" if text else "flag" if known and profile.is_flag(column) else "number"
    faults = {"is empty": not known, "has infinite values": profile.infinite(column)}
    if column in profile.candidates and known:
        faults |= {
            "is constant": not missing and (different == 1 if text else len(set(profile.range(column))) == 1),
            "looks like an id": profile.looks_like_id(column),
            f'has {different:,} levels: group them, or give it type = "encoded"': text and different > MOST_LEVELS,
        }
    return Column(kind, missing, different if text else 0, next((f for f, holds in faults.items() if holds), ""))
