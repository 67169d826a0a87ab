"""The three cross-validated methods."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from msgspec import structs

from lsa_duck.api.fitted import FittedModel, counts_line, predict_with
from lsa_duck.api.inputs import resolve
from lsa_duck.audit.checks import Audit
from lsa_duck.errors import OptionError
from lsa_duck.models.supplied import OwnFit
from lsa_duck.outputs import coefficient_table, model_files, write_outputs
from lsa_duck.pipeline import Progress, Run, open_source, run_study
from lsa_duck.results import Results
from lsa_duck.spec import Study, make_study


class CrossValidated(FittedModel):
    """A model refitted to all patients at the selected penalty. `results_` is all that results.json holds."""

    results_: Results

    def _adopt(self, data: Any, found: Run) -> Self:
        self._data, self.results_, self._model = data, found.results, found.model
        full = found.results.stages[0].full
        self.n_, self.n_event_, self.n_dropped_ = full.rows, full.events, found.results.flow.dropped_rows
        self.converged_ = all(fit.converged for stage in found.results.stages for fit in stage.fits)
        return self

    def save(self, folder: str | Path) -> None:
        """Write model.json, results.json, coefficients.csv and cv_curve.csv into `folder`."""
        inputs = [Path(self._data)] if isinstance(self._data, str | Path) else []
        write_outputs(Path(folder), model_files(self.results_, self.stored_model), inputs)

    def report(self, out: str | Path = "lsa_duck_out", **settings: Any) -> Audit:
        """Audit the run against its data, and write report.html and the other files into the folder `out`.

        `settings` are `audit`, `horizons`, `suppress_below` and `export_r`. The audit's `passed` is the verdict.
        """
        from lsa_duck.reporting import check_settings, write_report

        if unknown := settings.keys() - {"audit", "horizons", "suppress_below", "export_r"}:
            raise OptionError(f"A report takes audit, horizons, suppress_below and export_r, but not {min(unknown)!r}.")
        study = make_study(structs.asdict(self.results_.settings) | settings)
        check_settings(study)
        with open_source(self._data, study) as source:
            return write_report(
                source, Run(structs.replace(self.results_, settings=study), self.stored_model), Progress(), Path(out)
            )

    def plot(self) -> Any:
        """A matplotlib figure of the cross-validation curve, the coefficient paths and the hazard ratios."""
        from lsa_duck.report.notebook import plot

        return plot(self.results_)

    def _rows(self) -> list[dict[str, Any]]:
        return coefficient_table(self.results_)

    def _footer(self) -> str:
        counts = counts_line(self.n_, self.n_event_, self.n_dropped_)
        return f"{counts}, {super()._footer()}" + ("" if self.converged_ else "\nNOT CONVERGED")


def _run(data: Any, study: Study, cache: str | Path | None = None, own_fit: OwnFit | None = None) -> Run:
    with open_source(data, study) as source:
        return run_study(source, study, Progress(), cache=Path(cache) if cache else None, own_fit=own_fit)


class LsaResult(CrossValidated):
    def __init__(self, data: Any, found: Run) -> None:
        self._adopt(data, found)
        (stage,) = found.results.stages
        self.fractions_, self.mean_loss_ = stage.grid, stage.mean_loss
        self.fraction_, self.fraction_1se_ = stage.fraction, stage.fraction_1se
        self.unpenalised_coef_, self.unpenalised_vcov_ = stage.full.b, stage.full.V

    def _title(self) -> str:
        return f"Adaptive LSA (fraction {self.fraction_:.4g}; one standard error: {self.fraction_1se_:.4g})"


def cv_lsa(
    formula: Any = None,
    covariates: Any = None,
    *,
    data: Any = None,
    full_fit: Any = None,
    cache: str | Path | None = None,
    **settings: Any,
) -> LsaResult:
    """Select and shrink a Cox model's predictors by cross-validated adaptive LSA.

    Args:
        formula: Such as "Surv(time, status == 2) ~ age + sex", or a `Surv`. Without it, the outcome is in the
            columns time and event, and every other column is a candidate.
        covariates: With a `Surv`: a frame, a two-dimensional array, column names, or a formula's right side.
        data: A path, a frame or an Ibis table.
        full_fit: An accepted fit to all patients, as a file or as (coefficients, covariance).
        cache: A folder for finished Cox fits, so that a new grid repeats none.
        settings: Any key of study.toml, such as id, ties, folds, seed or missing; or `config`, such a file.
    """
    own_fit = None
    if isinstance(full_fit, tuple | list):
        b, covariance = full_fit
        own_fit = OwnFit(
            np.asarray(b, float), np.asarray(covariance, float), list(b.index) if hasattr(b, "iloc") else None
        )
    data, study = resolve(
        formula, covariates, data, settings | {"method": "lsa", "full_fit": None if own_fit else full_fit}
    )
    return LsaResult(data, _run(data, study, cache, own_fit))


class CoxNetResult(CrossValidated):
    """Scores are in the metric's own sense: a higher concordance is better. `model_` is the refitted model."""

    def __init__(self, data: Any, found: Run) -> None:
        self._adopt(data, found)
        (stage,) = found.results.stages
        _, best, one_se = stage.marks
        scores = 1 - stage.losses if stage.metric == "concordance" else stage.losses
        self.penalizers_, self.mean_scores_, self.std_scores_ = (
            stage.grid,
            scores.mean(axis=0),
            scores.std(axis=0, ddof=1),
        )
        self.n_nonzero_ = np.mean([np.count_nonzero(fit.path, axis=1) for fit in stage.folds], axis=0)
        self.best_penalizer_, self.best_score_ = float(stage.grid[best]), float(self.mean_scores_[best])
        self.penalizer_1se_, self.score_1se_ = float(stage.grid[one_se]), float(self.mean_scores_[one_se])
        self.metric_, self.l1_ratio_, self.k_ = stage.metric, found.results.settings.l1_ratio, len(stage.folds)
        self.model_ = FittedModel()
        self.model_._model = found.model

    def _rows(self) -> list[dict[str, Any]]:
        columns = np.array([self.penalizers_, self.mean_scores_, self.std_scores_, self.n_nonzero_])
        return [dict(zip(("penalizer", "mean_score", "std_score", "n_nonzero"), row)) for row in columns.T.tolist()]

    def _title(self) -> str:
        better = "higher" if self.metric_ == "concordance" else "lower"
        return (
            f"Cross-validated CoxNet ({self.metric_}: {better} is better; l1_ratio = {self.l1_ratio_:g}; {self.k_} folds)\n"
            f"  best penalizer: {self.best_penalizer_:.5g} (mean {self.metric_} {self.best_score_:.4f})\n"
            f"  1-SE penalizer: {self.penalizer_1se_:.5g} (mean {self.metric_} {self.score_1se_:.4f})\n"
            f"  {len(self.penalizers_)} penalizers from {self.penalizers_[-1]:.3g} to {self.penalizers_[0]:.3g}"
        )


def cv_coxnet(
    surv: Any = None,
    covariates: Any = None,
    *,
    data: Any = None,
    weights: Any = None,
    l1_ratio: float = 1.0,
    penalizers: Any = None,
    n_penalizers: int = 50,
    eps: float = 0.001,
    k: int = 5,
    metric: str = "concordance",
    times: Any = None,
    standardize: bool = True,
    max_iter: int = 1000,
    tol: float = 1e-7,
    stratified: bool = True,
    seed: int | None = None,
    ties: str = "efron",
    **settings: Any,
) -> CoxNetResult:
    """Choose the exact elastic net's penalizer by k-fold cross-validation. Incomplete rows are dropped and counted.

    Args:
        surv, covariates, data: As for `cv_lsa`.
        weights: Case weights, as a column's name or an array. They reach every fit and every score.
        penalizers: The grid. Without it, `n_penalizers` values run from lambda_max down to `eps` times it.
        metric: "concordance", "deviance", or "brier", which is integrated over `times`.
        seed: Of the folds. None is 1, so that a run can always be repeated and audited.
        settings: Any key of study.toml, and `penalty_factors`, a mapping in which 0 forces a column in.
    """
    named = {
        "weights": weights,
        "l1_ratio": l1_ratio,
        "penalizers": penalizers,
        "n_penalizers": n_penalizers,
        "eps": eps,
    }
    named |= {
        "folds": k,
        "metric": metric,
        "times": times,
        "standardize": standardize,
        "max_iter": max_iter,
        "tol": tol,
    }
    named |= {
        "stratified": stratified,
        "seed": seed,
        "ties": ties,
        "method": "coxnet",
        "missing": "drop",
        "pool_below": 0,
    }
    data, study = resolve(surv, covariates, data, named | settings)
    return CoxNetResult(data, _run(data, study))


class PriorityLasso(CrossValidated):
    """Blocks of candidates in order of priority, each a cross-validated lasso with the earlier ones as an offset.

    Args:
        blocks: Lists of columns (names, or positions from 0 among the candidates), or a mapping from names to them.
        max_coef: For each block, the most coefficients that it may keep; None or infinity for no limit.
        block1_penalization: False leaves the first block unpenalised.
        lambda_type: "lambda.min" or "lambda.1se".
        foldid: Your own folds, as a column's name or an array, in place of `nfolds`.
        lambdas: A grid for every block.
        cvoffset: Offset each patient by earlier fits that left them out, in `cvoffsetnfolds` parts.
        shared_offsets: Give every fold the offset of the fit to all patients, as R's prioritylasso does.
        solver: "exact" or "lsa", for all blocks or as a list.
        settings: Any key of study.toml.
    """

    def __init__(
        self,
        blocks: Sequence[Sequence[str | int]] | Mapping[str, Sequence[str | int]],
        *,
        max_coef: Sequence[float | None] | None = None,
        block1_penalization: bool = True,
        lambda_type: str = "lambda.min",
        standardize: bool = True,
        nfolds: int = 10,
        foldid: Any = None,
        lambdas: Any = None,
        grouped: bool = True,
        cvoffset: bool = False,
        cvoffsetnfolds: int = 10,
        adaptive_order: bool = False,
        shared_offsets: bool = False,
        use_blocks: Any = "all",
        solver: str | Sequence[str] = "exact",
        ties: str = "efron",
        **settings: Any,
    ) -> None:
        named = blocks if isinstance(blocks, Mapping) else {f"block{i}": block for i, block in enumerate(blocks, 1)}
        limits = (
            [None] * len(named)
            if max_coef is None
            else [None if m is None or m == np.inf else int(m) for m in max_coef]
        )
        solvers = [solver] * len(named) if isinstance(solver, str) else list(solver)
        if not len(named) == len(limits) == len(solvers):
            raise OptionError(f"max_coef and solver need a value for each of the {len(named)} blocks.")
        self._blocks: list[dict[str, Any]] = [
            {"name": name, "columns": list(columns), "max_coef": limit, "solver": own}
            for (name, columns), limit, own in zip(named.items(), limits, solvers)
        ]
        self.use_blocks = use_blocks
        self._settings = {"method": "priority", "select": lambda_type.removeprefix("lambda").lstrip("._"), "ties": ties}
        self._settings |= {
            "folds": nfolds,
            "fold_column": foldid,
            "penalizers": lambdas,
            "grouped": grouped,
            "pool_below": 0,
        }
        self._settings |= {"block1_penalization": block1_penalization, "standardize": standardize, "cvoffset": cvoffset}
        self._settings |= {
            "cvoffset_folds": cvoffsetnfolds,
            "adaptive_order": adaptive_order,
            "shared_offsets": shared_offsets,
        }
        self._settings |= settings

    def fit(self, surv: Any = None, covariates: Any = None, *, data: Any = None, **settings: Any) -> Self:
        """Takes the arguments of `CoxPH.fit`. Afterwards there are block_order_, lambdas_ and block_penalty_factors_."""
        settings = self._settings | settings
        blocks = self._blocks
        if any(not isinstance(column, str) for block in blocks for column in block["columns"]):
            blocks = self._named_blocks(*resolve(surv, covariates, data, settings | {"method": "coxnet"}))
        data, study = resolve(surv, covariates, data, settings | {"blocks": blocks})
        self._adopt(data, _run(data, study))
        stages = self.results_.stages
        self.block_order_ = [str(stage.block) for stage in stages]
        self.lambdas_ = np.array([stage.grid[stage.chosen] for stage in stages])
        factors = self.results_.block_penalty_factors
        self.block_penalty_factors_ = factors and {
            name: np.inf if value is None else value for name, value in factors.items()
        }
        return self

    def predict(
        self,
        data: Any,
        *,
        type: Any = None,
        times: Sequence[float] | None = None,
        use_blocks: Any = None,
        **settings: Any,
    ) -> np.ndarray:
        """As `FittedModel.predict`, but lp is not centred, and "distr" uses Breslow's unweighted baseline hazard.

        `use_blocks` sums only some blocks, by name or by priority from 1, without refitting. Whole "distr" curves
        are at every distinct training time: see `distr_times_`.
        """
        from lsa_duck.selection.partial_model import partial_model

        model, chosen = self.stored_model, self.use_blocks if use_blocks is None else use_blocks
        kept = (
            self.block_order_
            if chosen == "all"
            else [self._block(block) for block in np.atleast_1d(np.array(chosen, dtype=object))]
        )
        curves = type in ("survival", "distr") or times is not None
        coefficients = np.concatenate([stage.coefficients * (stage.block in kept) for stage in self.results_.stages])
        model = structs.replace(model, coefficients=coefficients)
        if type == "distr" or (curves and kept != self.block_order_):
            with open_source(self._data, self.results_.settings) as source:
                model = partial_model(source, self.results_.settings, model, as_manual=type == "distr")
            self.distr_times_ = model.baseline.times
        return predict_with(model, data, type, times, settings)

    def _block(self, block: str | int) -> str:
        if block not in (*self.block_order_, *range(1, len(self.block_order_) + 1)):
            raise OptionError(f"There is no block {block!r}. Use a priority from 1, or one of {self.block_order_}.")
        return block if isinstance(block, str) else self.block_order_[block - 1]

    def _named_blocks(self, data: Any, study: Study) -> list[dict[str, Any]]:
        with open_source(data, study) as source:
            names = [":".join(term) for term in source.plan.terms]
        if any(not isinstance(c, str) and not 0 <= c < len(names) for block in self._blocks for c in block["columns"]):
            raise OptionError(f"A block's positions must lie from 0 to {len(names) - 1}.")
        return [
            block | {"columns": [c if isinstance(c, str) else names[c] for c in block["columns"]]}
            for block in self._blocks
        ]

    def _title(self) -> str:
        return (
            "Priority lasso ("
            + ", ".join(f"{name}: {value:.4g}" for name, value in zip(self.block_order_, self.lambdas_))
            + ")"
        )
