"""The priority lasso."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from msgspec import structs

from lsa_duck.api.cross_validated import CrossValidated, cross_validate
from lsa_duck.api.inputs import resolve
from lsa_duck.api.keywords import with_settings
from lsa_duck.api.prediction import ScoreType, predict_with
from lsa_duck.api.regressor import Regressor
from lsa_duck.errors import OptionError
from lsa_duck.run.pipeline import open_source
from lsa_duck.run.single import with_new_baseline
from lsa_duck.settings.concerns import EngineSettings, SourceSettings
from lsa_duck.settings.study import Study, concerns_of

Block = Sequence[str | int] | Mapping[str, Any]


class PriorityLasso(Regressor, CrossValidated):
    """Blocks of candidates in order of priority, each a cross-validated lasso with the earlier ones as an offset.

    Args:
        blocks: Lists of columns (names, or positions from 0 among the candidates), or a mapping from names to them.
            `{"codes": True}` is a block of all the `long_table`'s other codes. By default, the blocks of `config`.
        max_coef: For each block, the most coefficients that it may keep; None or infinity for no limit.
        solver: "exact", the default, or "lsa", for all blocks or as a list.
        lambda_type: "lambda.min", the default, or "lambda.1se".
        nfolds: The number of folds; 10 by default.
        foldid: Your own folds, as a column's name or an array.
        lambdas: A grid for every exact block.
        cvoffsetnfolds: The parts of the split behind `cvoffset`; 10 by default.
        use_blocks: The blocks that `predict` sums, by name or by priority from 1.
        **settings: Any key of study.toml, such as `block1_penalization`, `grouped`, `cvoffset`, `adaptive_order` or
            `shared_offsets`; or `config`, such a file.

    Attributes:
        block_order_: The blocks' names, in the order in which they were fitted.
        lambdas_: The penalty selected for each.
        block_penalty_factors_: With `adaptive_order`, what they were sorted by.

    Example:
        >>> lasso = ld.PriorityLasso({"first": ["sex"], "then": ["age"]}, nfolds=3, lambdas=[0.1, 0.01])
        >>> lasso.fit(X, y).block_order_
        ['first', 'then']
    """

    use_blocks: Any

    @with_settings(*concerns_of("priority"))
    def __init__(
        self,
        blocks: Sequence[Block] | Mapping[str, Block] | None = None,
        *,
        max_coef: Sequence[float | None] | None = None,
        solver: str | Sequence[str] | None = None,
        lambda_type: str | None = None,
        nfolds: int | None = None,
        foldid: Any = None,
        lambdas: Any = None,
        cvoffsetnfolds: int | None = None,
        use_blocks: Any = "all",
        **settings: Any,
    ) -> None:
        named = {"blocks": blocks, "max_coef": max_coef, "solver": solver, "lambda_type": lambda_type, "nfolds": nfolds}
        named |= {"foldid": foldid, "lambdas": lambdas, "cvoffsetnfolds": cvoffsetnfolds, "use_blocks": use_blocks}
        super().__init__(named, settings)

    @with_settings(SourceSettings, EngineSettings)
    def predict(
        self,
        data: Any,
        *,
        type: ScoreType | None = None,
        times: Sequence[float] | None = None,
        offset: Any = None,
        use_blocks: Any = None,
        training_data: Any = None,
        **settings: Any,
    ) -> np.ndarray:
        """Score patients as any model does, except that lp is not centred.

        Args:
            data: A path, a frame, an Ibis table or an array.
            type: "lp", "crank", "risk" or "survival"; or "distr", for survival from Breslow's unweighted baseline
                hazard, whose whole curves are at every distinct training time, `distr_times_`.
            times: The horizons of survival.
            offset: An array or a column's name, in place of the offset that the model reads from `data`.
            use_blocks: Sum only these blocks, by name or by priority from 1, without refitting.
            training_data: After pickling: the data of the fit, which "distr" and survival from some blocks read.
            **settings: How to read `data`, and the engine, as in study.toml.

        Returns:
            A value for each row, in their order; for survival, a column for each time.

        Example:
            >>> lasso = ld.PriorityLasso([["sex"], ["age"]], nfolds=3, lambdas=[0.01]).fit(X, y)
            >>> len(set(lasso.predict(X, use_blocks=[1])))
            2
        """
        model, chosen = self.stored_model, self.use_blocks if use_blocks is None else use_blocks
        asked = np.atleast_1d(np.array(chosen, dtype=object)).tolist()
        kept = self.block_order_ if asked == ["all"] else list(map(self._block, asked))
        curves = type in ("survival", "distr") or times is not None
        coefficients = np.concatenate([stage.coefficients * (stage.block in kept) for stage in self.results_.stages])
        model, study = structs.replace(model, coefficients=coefficients), self.results_.settings
        if type == "distr" or (curves and kept != self.block_order_):
            with self._source(training_data, "training_data", study) as source:
                model = with_new_baseline(source, study, model, as_mlr3=type == "distr")
            self.distr_times_ = model.baseline.times
        return predict_with(model, data, type, times, offset, settings)

    def _fit(self, surv: Any, covariates: Any, data: Any, settings: dict[str, Any]) -> None:
        del settings["use_blocks"]
        if rule := settings.pop("lambda_type", None):
            settings["select"] = rule.removeprefix("lambda").lstrip("._")
        blocks = _tables(settings.pop("blocks", []), settings.pop("max_coef", None), settings.pop("solver", None))
        settings = {"folds": 10, "pool_below": 0} | settings
        if any(not isinstance(column, str) for block in blocks for column in block["columns"]):
            blocks = _by_name(blocks, *resolve(surv, covariates, data, settings | {"method": "coxnet"}))
        data, study = resolve(surv, covariates, data, settings | {"method": "priority", "blocks": blocks})
        self._keep_run(data, cross_validate(data, study))
        stages, factors = self.results_.stages, self.results_.block_penalty_factors
        self.block_order_ = [str(stage.block) for stage in stages]
        self.lambdas_ = np.array([stage.choice.selected for stage in stages])
        self.block_penalty_factors_ = factors and {name: np.inf if f is None else f for name, f in factors.items()}

    def _block(self, block: str | int) -> str:
        if block not in (*self.block_order_, *range(1, len(self.block_order_) + 1)):
            raise OptionError(f"There is no block {block!r}. Use a priority from 1, or one of {self.block_order_}.")
        return block if isinstance(block, str) else self.block_order_[block - 1]

    def _title(self) -> str:
        penalties = ", ".join(f"{name}: {value:.4g}" for name, value in zip(self.block_order_, self.lambdas_))
        return f"Priority lasso ({penalties})"


def _tables(blocks: Any, max_coef: Sequence[float | None] | None, solver: Any) -> list[dict[str, Any]]:
    """The blocks as study.toml has them, which is how those of `config` arrive."""
    named = (
        blocks.items() if isinstance(blocks, Mapping) else ((f"block{i}", block) for i, block in enumerate(blocks, 1))
    )
    tables: list[dict[str, Any]] = [
        {"name": name, "columns": []} | (dict(block) if isinstance(block, Mapping) else {"columns": list(block)})
        for name, block in named
    ]
    limits = None if max_coef is None else [None if most in (None, np.inf) else int(most or 0) for most in max_coef]
    for key, values in {
        "max_coef": limits,
        "solver": [solver] * len(tables) if isinstance(solver, str) else solver,
    }.items():
        if values is not None and len(values) != len(tables):
            raise OptionError(f"{key} needs a value for each of the {len(tables)} blocks.")
        for table, value in zip(tables, [] if values is None else values):
            table[key] = value
    return tables


def _by_name(blocks: list[dict[str, Any]], data: Any, study: Study) -> list[dict[str, Any]]:
    with open_source(data, study) as source:
        names = [":".join(term) for term in source.plan.terms]
    if any(not isinstance(c, str) and not 0 <= c < len(names) for block in blocks for c in block["columns"]):
        raise OptionError(f"A block's positions must lie from 0 to {len(names) - 1}.")
    return [block | {"columns": [c if isinstance(c, str) else names[c] for c in block["columns"]]} for block in blocks]
