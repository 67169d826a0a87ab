"""What a fit offers by reading its own data again."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, get_args

from msgspec import structs

from lsa_duck.api.fitted import FittedModel
from lsa_duck.api.frames import FrameFormat, as_frame
from lsa_duck.api.inputs import FRAME, with_frames
from lsa_duck.cohort.cohort import Cohort
from lsa_duck.errors import FitError, OptionError
from lsa_duck.extract.source import Source, with_code_columns
from lsa_duck.inference.drift import drift_of
from lsa_duck.inference.robust import needs_robust
from lsa_duck.run.pipeline import open_source
from lsa_duck.run.single import fitted_causes
from lsa_duck.settings.study import Study
from lsa_duck.stored.drift import Drift, Transform
from lsa_duck.stored.model import Model
from lsa_duck.stored.outputs import by_cause, with_interval


class Diagnosed(FittedModel):
    """A fit that can be held against its own patients. Of a penalised one, the selected columns are refitted first.

    Example:
        >>> selection.proportional_hazards()["term"].tolist()[-1]
        'GLOBAL'
    """

    def proportional_hazards(
        self, transform: Transform = "km", *, data: Any = None, format: FrameFormat = "pandas"
    ) -> Any:
        """Test whether each term's hazard ratio changes over follow-up, as R's `cox.zph` does, and say how much.

        Args:
            transform: The scale of time along which a change is sought: "km" or "identity".
            data: After pickling: the data of the fit.
            format: "pandas", "polars" or "pyarrow".

        Returns:
            A row for each term and then GLOBAL, with `chisq`, `df`, `p` and `drift`: the hazard ratio in the last
            period over that in the first. With competing events, each `cause` has its rows.

        Example:
            >>> model.proportional_hazards()["chisq"].round(2).tolist()
            [0.21, 2.61, 2.77]
        """
        return as_frame(by_cause(_tests, self._drift(data, transform, intervals=False)), format)

    def hazard_ratios_by_period(self, *, data: Any = None, format: FrameFormat = "pandas") -> Any:
        """Fit the model to each of three periods of follow-up that hold equal shares of the events.

        Args:
            data: After pickling: the data of the fit.
            format: "pandas", "polars" or "pyarrow".

        Returns:
            A row for each flag, level, number or spline and each period, with its `hazard_ratio` and 95% interval.
            Where `per_sd`, that is for one standard deviation. It is missing if the period cannot estimate it.

        Example:
            >>> model.hazard_ratios_by_period().query("term == 'sex'")["events"].tolist()
            [55, 55, 55]
        """
        return as_frame(by_cause(_periods, self._drift(data, intervals=True)), format)

    def plot_drift(self, *, data: Any = None, competing: bool = False) -> Any:
        """Draw the hazard ratios by period of the terms that drift most.

        Args:
            data: After pickling: the data of the fit.
            competing: Draw the model of the competing events instead.

        Returns:
            A matplotlib `Figure`.

        Example:
            >>> model.plot_drift().savefig(folder / "drift.png")
        """
        from lsa_duck.report.notebook import plot_drift

        drift = of_cause(self._drift(data, intervals=True), competing)
        if drift.reason:
            raise FitError(f"There is no drift to draw. {drift.reason}")
        return plot_drift(drift, self._study.outcome.unit)

    def _keep_data(self, data: Any, study: Study, checksum: str, code_columns: list[str]) -> None:
        self._data, self._study, self._checksum, self._code_columns = data, study, checksum, code_columns
        self._drifts: dict[tuple[Transform, bool], Drift] = {}  # the second is whether it serves for intervals

    def _has_data(self, data: Any) -> bool:
        return data is not None or self._data is not None or bool(self._study.source.table)

    def _training_data(self, data: Any, keyword: str) -> Any:
        source = self._study.source
        frames = [key for key in ("long_table", "labels") if getattr(source, key) == FRAME]
        if frames and isinstance(data, tuple) and len(data) == len(frames) + 1:
            return with_frames(data[0], dict(zip(frames, data[1:])))[0]
        if not self._has_data(data) or (frames and self._data is None):
            form = f"(data, {', '.join(frames)})" if frames else ""
            raise OptionError(
                f"A pickled result holds no patient. Pass the data of the fit again, as {keyword}={form}."
            )
        if data is None:
            return self._data
        return self._data._replace(cohort=data) if frames else data

    @contextmanager
    def _source(self, data: Any, keyword: str, study: Study) -> Iterator[Source]:
        """The data of the fit, read as they were then."""
        with open_source(self._training_data(data, keyword), study) as source:
            yield with_code_columns(source, self._code_columns)

    @contextmanager
    def _causes(self, data: Any) -> Iterator[list[tuple[Cohort, Model]]]:
        with self._source(data, "data", self._study) as source:
            yield fitted_causes(source, self._study, self.stored_model, self._checksum)

    def _drift(self, data: Any, transform: Transform = "km", *, intervals: bool) -> Drift:
        if transform not in get_args(Transform):
            raise OptionError(f"The transform {transform!r} is not 'km' or 'identity'.")
        if (transform, intervals) not in self._drifts or data is not None:
            with self._causes(data) as causes:
                drift, *others = (
                    drift_of(cohort, model.ties, model.preprocessing, model.beta, transform, intervals=intervals)
                    for cohort, model in causes
                )
                intervals_too = intervals or not needs_robust(causes[0][0])
            if all(cause.reason for cause in (drift, *others)):
                raise FitError(f"Proportional hazards cannot be tested. {drift.reason}")
            drift.competing = next(iter(others), None)
            self._drifts[transform, False] = self._drifts[transform, intervals_too] = drift
        return self._drifts[transform, intervals]

    def __getstate__(self) -> dict[str, Any]:
        """A pickle keeps a file's path, but neither patients nor an address, which may hold a password."""
        data = vars(self).get("_data")
        return vars(self) | {"_data": data if isinstance(data, str | Path) and ":/" not in str(data) else None}


def of_cause(found: Any, competing: bool) -> Any:
    if competing and not found.competing:
        raise OptionError("This model has no competing events. Leave out competing=True.")
    return found.competing if competing else found


def _tests(drift: Drift) -> list[dict[str, Any]]:
    terms = [*drift.terms, drift.overall] if drift.overall else []
    return [{name: getattr(term, name) for name in ("term", "chisq", "df", "p", "drift")} for term in terms]


def _periods(drift: Drift) -> list[dict[str, Any]]:
    return [
        {"term": effect.name, "per_sd": effect.per_sd}
        | structs.asdict(period)
        | (dict.fromkeys(with_interval(0, 0)) if b is None or se is None else with_interval(b, se))
        for term in drift.terms
        for effect in term.effects
        for period, b, se in zip(drift.periods, effect.estimates, effect.errors)
    ]
