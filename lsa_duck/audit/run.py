"""The whole audit of a run. It trusts no stored verdict and no cache."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lsa_duck.audit.arithmetic import belongs_together, stored_figures
from lsa_duck.audit.catalogue import CATALOGUE
from lsa_duck.audit.effort import Effort
from lsa_duck.audit.execution import execute
from lsa_duck.audit.hold_out import unsplit
from lsa_duck.audit.program import write_script
from lsa_duck.audit.rendering import Renderer
from lsa_duck.audit.script import ALL_PATIENTS, Script, Statement, Test, as_columns, in_order
from lsa_duck.audit.standalone import standalone_sql
from lsa_duck.audit.verdicts import bounds, is_judged, judge
from lsa_duck.extract.source import Source, named_rows
from lsa_duck.stored.checks import Audit, Check, Status
from lsa_duck.stored.drift import Drift
from lsa_duck.stored.model import Model
from lsa_duck.stored.performance import Performance
from lsa_duck.stored.results import Results

Figures = dict[str, dict[str, float]]  # by check, and then by fit


@dataclass(frozen=True)
class Auditor:
    """What a run stored, beside the source that it is held against. `everywhere` spares no effort on the grids."""

    source: Source
    results: Results
    model: Model | None
    performance: Performance | None
    everywhere: bool = False
    drift: Drift | None = None

    @cached_property
    def can_begin(self) -> bool:
        return belongs_together(self.source.plan, self.source.extract.codes, self.results, self.performance)

    def audit(self, checksum: str, refit: Figures | None) -> Audit:
        """`checksum` is the extract's, taken afresh. `refit` holds the refit test's figures, if it was finished."""
        if not self.can_begin:
            note = "The stored blocks, folds, grids or columns do not belong together, or not to this extract."
            return Audit([judge("final", {}, CATALOGUE["final"].threshold, [], note=note)], [])
        source, (script, last) = self._whole, self._script
        engine, figures = source.extract.engine, defaultdict[str, dict[str, float]](dict, refit or {})
        with engine.scope():
            given = {script.extract: named_rows(source, "patient" not in source.plan.roles)[0]}
            if codes := source.extract.codes:
                given |= {script.people: codes.people, script.entries: codes.entries}
            derived = execute(engine, given, last)
        gaps = [(test, derived.get(number, np.inf)) for test, number in script.tests.items()]
        gaps += stored_figures(self.results, self.model)
        stored = self.results.provenance.checksum
        if comparable := checksum.partition(":")[0] == stored.partition(":")[0]:
            gaps.append((Test("extract", ALL_PATIENTS), float(checksum != stored)))
        for (key, subject), gap in gaps:
            figures[key][subject.label] = float(np.max([gap, figures[key].get(subject.label, 0.0)]))
        checks = [
            self.check(key, figures[key], comparable=comparable)
            for key in CATALOGUE
            if figures[key] or key.startswith("refit")
        ]
        return Audit(checks, shared_choices(self.results), self.statements)

    def standalone(self) -> str:
        """The text of audit.sql."""
        if not self.can_begin:
            return "-- lsa_duck could not write this audit.\nselect error('The run does not belong to its extract.');\n"
        (script, figures), limits, study = self._script, bounds(self.results), self.results.settings
        order = list(CATALOGUE)
        rows = [
            (number, ", ".join([key, *s.names]), s.fold, limits[key], order.index(key), judged)
            for (key, s), number in script.tests.items()
            for judged in [is_judged(key, study, self.source.plan) and key != "control"]
        ]
        columns = {"test": int, "check_name": str, "fold": int, "bound": float, "place": int, "judged": int}
        tests = Statement("tests", "stored", "table", {"columns": as_columns(rows, columns)})
        verdicts = Statement("verdicts", "verdicts", "view", {"tests": tests, "figures": figures})
        return standalone_sql(self._whole, self.results, verdicts, self.model.baseline.last_time if self.model else 0.0)

    @cached_property
    def statements(self) -> dict[str, str]:
        """The first statement of each kind, without the numbers and levels that were learned from patients."""
        named = {name for entry in CATALOGUE.values() for name in entry.sql}
        first = {s.template: s for s in reversed(in_order(self._script[1])) if s.template in named}
        renderer = Renderer("duckdb", masked=True)
        return {f"audit/{name}": renderer.sql(first[name]) for name in sorted(first)}

    @cached_property
    def _whole(self) -> Source:
        return unsplit(self.source)

    @cached_property
    def _effort(self) -> Effort:
        return Effort(self.results.stages[0].full.rows, self.everywhere)

    @cached_property
    def _script(self) -> tuple[Script, Statement]:
        texts = {name for name, kind in named_rows(self._whole, False)[1].items() if kind == "text"}
        plan, codes = self.source.plan, self.source.extract.codes
        script = write_script(plan, texts, codes, self.results, self.model, self.performance, self._effort, self.drift)
        return script, script.figures()

    def check(self, key: str, figures: dict[str, float], *, comparable: bool) -> Check:
        """The verdict on some figures. `comparable` says whether the extract's checksums could be compared."""
        study, stages = self.results.settings, self.results.stages
        status: Status | None = None
        note = ""
        if not is_judged(key, study, self.source.plan):
            status, note = "SHOWN", "These folds were not dealt to balance events, so this is not judged."
        elif key == "extract" and not comparable and not any(figures.values()):
            status, note = "NOT RUN", "The rows are as many, but another engine's checksum cannot be compared."
        elif key.startswith("refit") and study.report.audit != "full":
            status, note = "NOT RUN", "Ask for it with --audit full."
        elif key.startswith("refit") and not figures:
            note = "A scrambled cohort could not be fitted, so the test that was asked for has no result."
        elif key == "loss" and any(len(self._effort.loss_points(s)) < len(s.grid) for s in stages):
            note = "In a cohort this large, that is at the selected penalty and some others; verify scores them all."
        elif key == "optimality" and any(
            len(self._effort.scored_points(s)) < len(s.grid) for s in stages if s.solver == "exact"
        ):
            note = (
                "In a study this large, a path over codes is checked at the selected penalty, its neighbours and some "
                "others; verify checks them all."
                if any(stage.full.tolerances is not None for stage in stages)
                else "In a study this large, some penalties other than the selected one are held only to a weighted "
                "sum of their conditions; verify holds them to each."
            )
        elif key == "performance" and not self._effort.affords_incidences(self.model):
            note = (
                "In a cohort this large with competing events, the predicted risks and so the Brier scores are not "
                "computed again here. Both models, their baselines and the other measures are."
            )
        sql = [f"audit/{name}" for name in CATALOGUE[key].sql if f"audit/{name}" in self.statements]
        return judge(key, figures, bounds(self.results)[key], sql, status=status, note=note)


def shared_choices(results: Results) -> list[str]:
    """The tuning choices that see every fold by their definition. The refit test holds them fixed."""
    study, stages = results.settings, results.stages
    parts = [(stage, part) for stage in stages for part in stage.full.parts or []]
    choices = {
        "The study named no method. One choice of it, for the reason that is given, serves all folds.": (
            results.method_reason
        ),
        "The grid of penalizers is common to all folds. It was made from all patients, as was the choice of where a "
        "path stops.": not study.net.penalizers and any(stage.solver == "exact" for stage in stages),
        "An earlier block's penalty was chosen over all folds before later blocks were fitted.": len(stages) > 1,
        "The limit on a block's coefficients is judged on the fit to all patients.": any(
            block.max_coef is not None for block in study.priority.blocks
        ),
        "The order of the blocks comes from ridge fits to all patients.": results.block_penalty_factors,
        "The penalties of the fits behind cross-validated offsets were chosen over all folds.": parts,
        "This run did not store what its LSA block's cross-validated offsets were fitted from, so only the refit test "
        "covers their coefficients.": any(stage.solver == "lsa" and part.b is None for stage, part in parts),
    }
    return [sentence for sentence, applies in choices.items() if applies]
