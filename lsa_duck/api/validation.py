"""A model's performance on other patients."""

import warnings
from pathlib import Path
from typing import Any

from lsa_duck.api.frames import FrameFormat, as_frame
from lsa_duck.api.inputs import with_arrays, with_frames, with_outcome
from lsa_duck.api.keywords import given, merged
from lsa_duck.api.prediction import with_names
from lsa_duck.disclosure.assessment import performance_table
from lsa_duck.errors import OptionError, printable, quoted
from lsa_duck.report.notebook import table_html
from lsa_duck.run.validation import Validated, validate
from lsa_duck.settings.study import OF_VALIDATION, picked
from lsa_duck.stored.model import Model
from lsa_duck.stored.performance import COLUMNS


class Validation:
    """What `validate` returns. It prints as a table.

    Attributes:
        assessment: Every figure and curve, with nothing hidden.

    Example:
        >>> model.validate(X, y, horizons=[365]).assessment.groups[0].patients
        228
    """

    def __init__(self, validated: Validated) -> None:
        self.assessment, self._study = validated.assessment, validated.study

    def to_frame(self, format: FrameFormat = "pandas") -> Any:
        """The table of performance.csv.

        Args:
            format: "pandas", "polars" or "pyarrow".

        Returns:
            A row for each group, measure, horizon and threshold, with `estimate`, `lower` and `upper`. Where there is
            no figure, `reason` says why.

        Example:
            >>> table = model.validate(X, y, horizons=[365]).to_frame()
            >>> table.query("measure == 'auc'")["estimate"].round(2).tolist()
            [0.6]
        """
        return as_frame(self._rows(), format)

    def _rows(self) -> list[dict[str, Any]]:
        return [
            dict(zip(COLUMNS, row)) for row in performance_table([self.assessment], self._study.report.suppress_below)
        ]

    def __repr__(self) -> str:
        return printable(self.to_frame().to_string(index=False))

    def _repr_html_(self) -> str:
        return table_html(self._rows(), "Validation, with 95% intervals.")


def validate_with(
    model: Model, data: Any, outcome: Any, out: str | Path | None, bands: list[str], keywords: dict[str, Any]
) -> Validation:
    taken = {"config", *(setting.name for setting in picked(*OF_VALIDATION))}
    if others := sorted(given(**keywords).keys() - taken):
        raise OptionError(f"validate does not take {quoted(others)}. Its help lists the keywords that it does.")
    settings, arrays = with_outcome(merged(keywords), outcome)
    if model.outcome and model.outcome.settings.time == "_time" and not settings.keys() & {"time", "formula"}:
        raise OptionError("This model's outcome was given as arrays. Pass these patients' own, as validate(X, y).")
    data = with_arrays(with_names(data, [variable.expression for variable in model.inputs.values()]), arrays)
    validated = validate(model, *with_frames(data, settings), Path(out) if out else None, bands)
    for notice in validated.notices:
        warnings.warn(notice, stacklevel=3)
    return Validation(validated)
