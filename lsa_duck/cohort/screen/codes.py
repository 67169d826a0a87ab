"""The screen for those codes of a long table that are no columns. The sample finds suspects, and all patients judge."""

from collections.abc import Callable

import numpy as np

from lsa_duck.cohort.load import Draft, examine
from lsa_duck.cohort.screen.extremes import Suspect, apart_faults, confirmed_gaps, gap_settings
from lsa_duck.cohort.screen.groups import FEWEST, event_fault, fetch_groups, follow_up_fault
from lsa_duck.cohort.screen.sample import Drawn
from lsa_duck.engine.base import Engine, Relation
from lsa_duck.extract.entries import CodeTable, with_person
from lsa_duck.extract.source import with_code_columns
from lsa_duck.settings.concerns import MAX_COEFFICIENTS

COMMON = 0.1  # of the patients. The values of a code that fewer have cannot put them all in order.


def with_common_measures(draft: Draft) -> Draft:
    """The draft with those measured codes as columns that need the whole of a number's screen."""
    if not (codes := draft.cohort.codes):
        return draft
    fewest, room = COMMON * draft.cohort.census().patients, MAX_COEFFICIENTS - len(draft.cohort.terms)
    common = [code for code in screened_codes(draft) if codes.names[code] in codes.measured]
    common = sorted((code for code in common if codes.patients[code] >= fewest), key=lambda code: -codes.patients[code])
    wider = with_code_columns(draft.source, [codes.names[code] for code in common[:room]])
    return draft if wider is draft.source else examine(wider, draft.study).draft or draft


def screened_codes(draft: Draft) -> list[int]:
    codes, vouched = draft.cohort.codes, draft.source.plan.vouched
    if not codes:
        return []
    names = (name for name in codes.as_rows if name not in vouched and not is_uncommon(draft, name))
    return [codes.positions[name] for name in names]


def is_uncommon(draft: Draft, name: str) -> bool:
    """Whether it is a code that every training sample sets aside, and that so can do no harm."""
    codes = draft.cohort.codes
    if not codes or name not in codes.positions:
        return False
    sizes = [fold.patients for fold in draft.cohort.folds.values()]
    return codes.patients[codes.positions[name]] < draft.study.terms.min_prevalence * (sum(sizes) - max(sizes))


def code_give_aways(
    engine: Engine, codes: CodeTable, chosen: list[int], drawn: Drawn, whole: Callable[[], Drawn]
) -> dict[str, str]:
    """Among thousands of codes, chance makes a few look pure in a sample. So a suspect is measured again."""
    faults = _faults(engine, codes, chosen, drawn)
    if faults and not drawn.is_whole:
        faults = _faults(engine, codes, list(faults), whole())
    return {codes.names[code]: fault for code, fault in faults.items()}


def code_extremes(draft: Draft, codes: CodeTable, chosen: list[int], drawn: Drawn) -> dict[str, str]:
    """One that is missing for some patients is screened when it has become a column."""
    cohort, engine, complete = draft.cohort, draft.cohort.engine, codes.measured - codes.incomplete
    if not (measured := [code for code in chosen if codes.names[code] in complete]):
        return {}
    rows = cohort.rows if drawn.is_whole else with_person(engine, drawn.rows, codes)
    values = _values(engine, codes, measured, rows, shared=True)
    if not drawn.is_whole:
        whole = _values(engine, codes, measured, cohort.rows)
        values = engine.select("cohort/screen/code_ends", shared=True, values=values, whole=whole)
    centres = engine.select("cohort/screen/code_centres", values=values, rows=rows)
    gaps = engine.select("cohort/screen/gaps", values=values, centres=centres, **gap_settings(cohort))
    apart, variances = confirmed_gaps(cohort, drawn, gaps, lambda found: _values(engine, codes, found, cohort.rows))
    winsorize = draft.study.terms.winsorize
    return apart_faults(cohort, apart, variances, {code: Suspect(codes.names[code], winsorize) for code in variances})


def _faults(engine: Engine, codes: CodeTable, chosen: list[int], drawn: Drawn) -> dict[int, str]:
    sample = with_person(engine, drawn.rows, codes)
    placed = engine.select("cohort/screen/placed", shared=True, sample=sample, row="is_last")
    banded = engine.select(
        "cohort/screen/code_banded", values=_values(engine, codes, chosen, placed), valued=bool(codes.measured)
    )
    held = engine.select("cohort/screen/levels", shared=True, banded=banded)
    levels = engine.select("cohort/screen/code_levels", levels=held, placed=placed, fewest=FEWEST)
    return {
        code: fault
        for code, groups in fetch_groups(engine, levels).items()
        if (fault := event_fault(groups, drawn) or follow_up_fault(groups, drawn))
    }


def _values(engine: Engine, codes: CodeTable, chosen: list[int], rows: Relation, shared: bool = False) -> Relation:
    return engine.select(
        "cohort/screen/code_values",
        shared=shared,
        entries=codes.entries,
        valued=codes.valued,
        chosen=engine.upload("chosen", {"code": np.array(chosen, np.int32)}),
        rows=rows,
    )
