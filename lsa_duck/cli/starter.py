"""The command `init`: profile an extract and write a commented study.toml.

The file holds names and counts, never a value. What the data cannot settle is marked CHOOSE.
"""

import json
import os
import re
from pathlib import Path
from typing import Any

from lsa_duck.cohort.survey import Column, Survey, survey
from lsa_duck.engine.connect import connect
from lsa_duck.errors import OptionError
from lsa_duck.extract.opening import open_extract
from lsa_duck.extract.plan import wanted_by
from lsa_duck.settings.concerns import MAX_COEFFICIENTS, TermSettings
from lsa_duck.settings.study import Study, make_study
from lsa_duck.settings.study_file import FORMAT_VERSION

CHOOSE = "CHOOSE"

_DEFAULTS = """\
# Settings that are often changed, at their defaults. docs/study.md lists them all.
# folds = 5
# seed = 1
# ties = "efron"    # or "breslow"
# min_events = 0    # set aside flags with fewer events on either side
# pool_below = 5    # pool a factor's levels that have fewer events
# winsorize = 0.0   # such as 0.01: hold numbers within that quantile and its opposite
"""


def write_starter(extract: str, out: Path, given: dict[str, Any]) -> None:
    if out.exists():
        raise OptionError(f"{str(out)!r} exists already. Remove it, or choose another --out.")
    study = make_study(given)
    with connect(study.engine, extract) as engine:
        seen = survey(open_extract(engine, extract, study.source, wanted_by(study)), study)
    settings = {key: study.flat()[key] for key in given}
    # study.toml's paths start from its own folder.
    for key in ("long_table", "labels"):
        if settings.get(key) and Path(settings[key]).exists():
            settings[key] = os.path.relpath(settings[key], out.parent)
    sections = [
        [f"# A study of {_comment(seen.description)}, which has {seen.rows:,} rows."],
        [f"format_version = {FORMAT_VERSION}"],
        [f"{key} = {_toml(value)}" for key, value in settings.items() if key not in seen.roles],
        _outcome(seen, study),
        _candidates(seen),
        _codes(seen),
        _DEFAULTS.splitlines(),
        _columns(seen),
    ]
    text = "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with out.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise OptionError(f"Cannot write {str(out)!r}: {error.strerror}. Choose another --out.") from None
    choices = len(re.findall(f"# {CHOOSE}:", text))
    print(f"Wrote {out}." + (f" Settle what it marks {CHOOSE} ({choices})." if choices else ""))
    print(f"Then run: python -m lsa_duck fit EXTRACT --config {out}")


def _outcome(seen: Survey, study: Study) -> list[str]:
    lines = ["# The outcome"]
    for role, name in seen.roles.items():
        column = seen.outcome.get(name)
        if column is None:
            lines += [f"# {CHOOSE}: the extract has no such column.", f"{role} = {_toml(name)}"]
            continue
        lines += [f"# {CHOOSE}: this {_comment(column.fault)}"] if column.fault else []
        lines.append(f"{role} = {_toml(name)}" + ("  # guessed from its name" if role in seen.guessed else ""))
        if role == "time" and column.kind == "dates":
            lines.append("# For follow-up between two dates, set index_date and end_date in place of time.")
    event = seen.outcome.get(seen.roles["event"])
    if event and event.kind != "flag" and study.outcome.event_value is None:
        lines += [f"# {CHOOSE}: the event is not coded 0/1. Give the value that marks an event.", "# event_value = ..."]
    elif event and "event" in seen.guessed:
        lines.append("# Check that 1 marks an event, and not censoring; otherwise set event_value = 0.")
    if event and event.codes > 2 and study.outcome.competing is None:
        lines += [
            f"# {CHOOSE}: the event has {event.codes:,} codes. List those that mark a competing event, such as death.",
            '# competing = [...]  # or "none", if all the others mark censoring',
        ]
    lacking = [_toml(name) for name, column in seen.outcome.items() if column.missing]
    if lacking and not study.outcome.missing_outcome:
        lines += [
            f"# {CHOOSE}: some rows lack {', '.join(lacking)}. Fill those in, or drop just those rows.",
            '# missing_outcome = "drop"',
        ]
    return lines


def _candidates(seen: Survey) -> list[str]:
    left_out = _left_out(seen)
    listed = [f"    {_toml(name)},  # {_comment(reason)}" for name, reason in left_out.items()]
    lines = ["# The candidates are all the other columns, less these."]
    lines += ["exclude = [", *listed, "]"] if listed else ["exclude = []"]
    if seen.findings is None:
        lines.append("# fit will also look for candidates that give the outcome away, which init could not do yet.")
    elif seen.findings.problems:
        lines += [
            "# Candidates that you know were measured at baseline, and whose extreme values are real.",
            "vouch = []",
        ]
    kept = {name: column for name, column in seen.candidates.items() if name not in left_out}
    codes = seen.codes
    if (
        not (kept or (codes and codes.names))
        or sum(max(column.levels - 1, 1) for column in kept.values()) > MAX_COEFFICIENTS
    ):
        lines.append(f"# {CHOOSE}: a model needs 1 to {MAX_COEFFICIENTS:,} coefficients. Change what is excluded.")
    incomplete = sum(column.missing > 0 for column in kept.values())
    if incomplete := incomplete + len(codes.incomplete - left_out.keys() if codes else ()):
        lines += [
            "",
            f"# {CHOOSE}: values are missing in {incomplete:,} of the candidates, and may mean zero or unknown.",
            '# missing = "median"  # or "mean", "zero" or "drop"; a column\'s own table can differ',
            "# missing_indicators = false",
        ]
    return lines


def _codes(seen: Survey) -> list[str]:
    """They are counted, and only those that need a choice are named."""
    if not (codes := seen.codes):
        return []
    common = sum(patients >= TermSettings().min_prevalence * seen.rows for patients in codes.patients)
    counts = {
        "of the codes have values other than 0 and 1": len(codes.measured),
        "of the codes have a label": seen.labels,
        "rows repeat a patient's code, and count once": codes.repeated,
        "rows match no patient, and are left out": seen.unmatched_rows,
    }
    lines = [f"# The long table has {len(codes.names):,} codes, which are candidates too."]
    lines += [f"# {count:,} {what}." for what, count in counts.items() if count]
    lines.append(
        f"# min_prevalence = {TermSettings().min_prevalence}  # rarer codes are set aside; about {common:,} remain"
    )
    if undecided := {name for name, meaning in codes.meanings.items() if not meaning} - _left_out(seen).keys():
        lines += [
            f"# {CHOOSE}: {len(undecided):,} of the long table's covariates are not flags. Say what no row means.",
            '# absent = "zero"  # as for a count; or "missing", as for a lab value, and then set missing too',
        ]
    extremes = seen.findings.extremes if seen.findings else {}
    named = [name for name in extremes if name in codes.positions and not codes.few_have(name)]
    return lines + [f"# {CHOOSE}: {_toml(name)} {extremes[name]}" for name in named]


def _left_out(seen: Survey) -> dict[str, str]:
    """The reason for each column that is no candidate."""
    give_aways, rare = (seen.findings.give_aways, seen.findings.rare) if seen.findings else ({}, frozenset())
    return {name: column.fault for name, column in seen.candidates.items() if column.fault} | {
        name: f"gives the outcome away: it {fault}" for name, fault in give_aways.items() if name not in rare
    }


def _columns(seen: Survey) -> list[str]:
    lines = [
        "# Each table below can set type (number, factor or encoded), reference, missing, missing_indicator,",
        '# winsorize and pool_below. Declare numeric codes with type = "factor".',
    ]
    left_out, extremes = _left_out(seen), seen.findings.extremes if seen.findings else {}
    for name, column in seen.candidates.items():
        if name not in left_out:
            key = name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _toml(name)
            lines.append(f"[columns.{key}]  # {_summary(column)}")
            lines += [f"# {CHOOSE}: this {extremes[name]}"] if name in extremes else []
    return lines


def _summary(column: Column) -> str:
    levels = f" with {column.levels:,} levels" if column.levels else ""
    return column.kind + levels + (f", missing in {column.missing:,} rows" if column.missing else "")


def _toml(value: Any) -> str:
    # JSON's strings, numbers, booleans and lists are TOML's too.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _comment(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f]", " ", text)
