"""The summary of an unpenalised fit."""

import math
from collections.abc import Sequence
from typing import Any

from lsa_duck.api.frames import FrameFormat, as_frame
from lsa_duck.errors import printable
from lsa_duck.run.single import SingleFit
from lsa_duck.stored.outputs import by_cause, labelled, with_interval

_FORMATS = {"z": ".2f", "p": ".2g"}


class Summary:
    """What `CoxPH.summary` returns. Its attributes are of the event's model.

    Attributes:
        concordance: Harrell's C of the fit's own patients, within strata; None for a large fit without its data.
        n: The rows analysed, of so many `patients`, with so many `events`.
        robust: Whether the standard errors are.

    Example:
        >>> round(model.summary().concordance, 3)
        0.603
    """

    def __init__(self, fit: SingleFit, title: str, notes: Sequence[str]) -> None:
        self.concordance: float | None = fit.figures.get("concordance")
        self.n, self.patients, self.events = fit.census.rows, fit.census.patients, fit.events
        self.robust = fit.figures["robust_vcov"] is not None
        self._title, self._rows = title, by_cause(_rows, fit)
        self._footer = [
            _counts(fit),
            *([f"Competing events: {_counts(fit.competing)}"] if fit.competing else []),
            f"The 95% intervals and the tests are {'robust' if self.robust else 'model-based'}.",
            *notes,
        ]

    def to_frame(self, format: FrameFormat = "pandas") -> Any:
        """The table.

        Args:
            format: "pandas", "polars" or "pyarrow".

        Returns:
            A row for each column of the model. `lower` and `upper` bound the hazard ratio, and `se` is the
            coefficient's. A column that was set aside has missing values.

        Example:
            >>> model.summary().to_frame().columns.tolist()
            ['term', 'coefficient', 'hazard_ratio', 'se', 'lower', 'upper', 'z', 'p']
        """
        return as_frame(self._rows, format)

    def __repr__(self) -> str:
        names = list(self._rows[0])
        cells = [names, *([_cell(name, row.get(name)) for name in names] for row in self._rows)]
        widths = [max(map(len, column)) for column in zip(*cells)]
        sides = ["<" if name in ("cause", "term", "label") else ">" for name in names]
        lines = ["  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, sides, widths)) for row in cells]
        return printable("\n".join([self._title, "", *lines, "", *self._footer]))

    def _repr_html_(self) -> str:
        from lsa_duck.report.notebook import table_html

        return table_html(self._rows, " ".join([f"{self._title}:", *self._footer]))


def _rows(fit: SingleFit) -> list[dict[str, Any]]:
    rows = []
    for name, b, se in zip(fit.model.candidates, fit.model.coefficients.tolist(), fit.figures["se"].tolist()):
        z, ratios = b / se if se else math.nan, with_interval(b, se)
        row = {"coefficient": b, "hazard_ratio": ratios["hazard_ratio"], "se": se} | ratios
        row |= {"z": z, "p": math.erfc(abs(z) / math.sqrt(2))}
        rows.append({"term": name} | (dict.fromkeys(row) if math.isnan(se) else row))
    return labelled(rows, fit.model.labels)


def _counts(fit: SingleFit) -> str:
    rows, patients, concordance = fit.census.rows, fit.census.patients, fit.figures.get("concordance")
    return (
        f"n = {rows:,}{f' rows of {patients:,} patients' * (rows > patients)}, events = {fit.events:,}, "
        f"log likelihood = {fit.figures['loglik']:.6g}, "
        + ("and for the concordance pass data=." if concordance is None else f"concordance = {concordance:.3f}.")
    )


def _cell(name: str, value: str | float | None) -> str:
    if name == "p" and isinstance(value, float) and value < 1e-16:
        return "<1e-16"
    return value if isinstance(value, str) else "NA" if value is None else format(value, _FORMATS.get(name, ".4g"))
