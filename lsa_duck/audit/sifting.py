"""Which of a long table's codes each sample's own patients leave, and their means and standard deviations."""

from lsa_duck.audit.columns import set_aside_columns
from lsa_duck.audit.patients import Patients
from lsa_duck.audit.preprocessing import members_of
from lsa_duck.audit.samples import Sample
from lsa_duck.audit.script import Script, Statement, Test
from lsa_duck.audit.set_aside import COPY, Terms
from lsa_duck.settings.concerns import TermSettings
from lsa_duck.stored.recipe import UNCOMMON

REMAINS, UNKNOWN = -1, -9  # fates, as in sql/audit/sifted.sql
FATES = {"constant": -2, "too rare": -3}


def check_codes(
    script: Script, patients: Patients, samples: list[Sample], terms: Terms, settings: TermSettings
) -> Statement | None:
    """The `samples` share their rows. Gives sql/audit/sifted.sql, if any of their columns can come from a code."""
    codes, columns = patients.codes, []
    for sample in samples:
        test, recipe = Test("preprocessing", sample.subject), sample.recipe
        parts = {column.name: column.parts for column in recipe.columns}
        parts |= set_aside_columns(recipe, terms, patients.variables) or {}
        for j, name in enumerate(parts):
            implied = [part.variable for part in parts[name] if patients.variables[part.variable].candidate.implied]
            made_from = [codes.table.positions[v] for v in implied if v in codes.table.columns] if codes else []
            columns += [(sample.item, j, code) for code in made_from]
            if (uncommon := recipe.reasons.get(name) == UNCOMMON) or made_from:
                script.claim(test, "uncommon", sample.item, uncommon, j=j)
        if not sample.offers_codes and recipe.rare_codes:
            script.refute(test)
    if not (codes and (columns or samples[0].offers_codes)):
        return None

    holders = script.table("holders", rows=samples[0].rows)
    common = {"holders": holders, "members": members_of(script, patients, {s.item: s.subject.fold for s in samples})}
    sifted = script.table(
        "sifted",
        sums=script.view("code_sums", holders=holders, counts_events=bool(settings.min_events), **codes.entries),
        listed=codes.listed,
        min_prevalence=settings.min_prevalence,
        min_events=settings.min_events,
        **common,
    )
    if columns:
        script.derive("uncommon", sifted=sifted, columns=script.stored("made_from", columns, item=int, j=int, code=int))
    if samples[0].offers_codes:
        fates = [row for sample in samples for row in _claim_fates(script, patients, sample, settings)] or [
            (0, 0, 0, 0, 0)
        ]
        stored = script.stored("fates", fates, item=int, code=int, fate=int, mean=float, sd=float)
        script.derive("code_fates", sifted=sifted, stored=stored, members=common["members"])
        if any(item and fate >= 0 for item, _, fate, *_ in fates):
            script.derive("copies", sifted=sifted, **common, **codes.entries)
    return sifted


def _claim_fates(
    script: Script, patients: Patients, sample: Sample, settings: TermSettings
) -> list[tuple[int, int, int, float, float]]:
    assert patients.codes
    as_rows, numbers = patients.codes.as_rows, patients.codes.table.positions
    recipe, item, test = sample.fit.preprocessing, sample.item, Test("preprocessing", sample.subject)
    rows = [(item, numbers[c.name], REMAINS, c.mean, c.sd) for c in recipe.columns if c.is_code]
    for name in filter(as_rows.__contains__, recipe.set_aside):
        reason = recipe.reasons.get(name, "")
        known = numbers if reason.startswith(COPY) else FATES
        rows.append((item, numbers[name], known.get(reason.removeprefix(COPY), UNKNOWN), 0.0, 0.0))
    unwinsorised = settings.winsorize and any(
        c.is_code and c.name in patients.codes.table.measured for c in recipe.columns
    )
    if unwinsorised or len({code for _, code, *_ in rows}) < len(rows):
        script.refute(test)
    script.claim(test, "common_codes", item, len(as_rows) - recipe.rare_codes)
    for quantity in ["wrong_fates", "moment_error", *["false_copies"] * any(fate >= 0 for _, _, fate, *_ in rows)]:
        script.claim(test, quantity, item)
    return rows
