"""The priority lasso."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from msgspec import structs

from lsa_duck.api.cross_validated import CrossValidated, run_on
from lsa_duck.api.fitted import predict_with
from lsa_duck.api.inputs import resolve
from lsa_duck.errors import OptionError
from lsa_duck.run.pipeline import open_source
from lsa_duck.settings.study import Study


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
        self._settings: dict[str, Any] = {
            "method": "priority",
            "select": lambda_type.removeprefix("lambda").lstrip("._"),
            "ties": ties,
            "folds": nfolds,
            "fold_column": foldid,
            "penalizers": lambdas,
            "grouped": grouped,
            "pool_below": 0,
            "block1_penalization": block1_penalization,
            "standardize": standardize,
            "cvoffset": cvoffset,
            "cvoffset_folds": cvoffsetnfolds,
            "adaptive_order": adaptive_order,
            "shared_offsets": shared_offsets,
            **settings,
        }

    def fit(self, surv: Any = None, covariates: Any = None, *, data: Any = None, **settings: Any) -> Self:
        """Takes the arguments of `CoxPH.fit`. Sets block_order_, lambdas_ and block_penalty_factors_."""
        settings = self._settings | settings
        blocks = self._blocks
        if any(not isinstance(column, str) for block in blocks for column in block["columns"]):
            blocks = self._named_blocks(*resolve(surv, covariates, data, settings | {"method": "coxnet"}))
        data, study = resolve(surv, covariates, data, settings | {"blocks": blocks})
        self._adopt(data, run_on(data, study))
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
        from lsa_duck.methods.partial_model import partial_model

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
