"""scikit-learn's protocol, without importing scikit-learn."""

from pathlib import Path
from typing import Any, Self

from lsa_duck.api.keywords import KEYWORDS, PER_ROW
from lsa_duck.errors import OptionError, did_you_mean

_PER_PATIENT = (*PER_ROW, "foldid", "long_table")


class NotFittedError(OptionError, AttributeError):
    """An AttributeError too, so that `hasattr(model, "coef_")` is simply false before a fit."""


class Estimator:
    """Its parameters are the constructor's arguments and any setting, kept as attributes just as they were given."""

    def __init__(self, named: dict[str, Any], settings: dict[str, Any]) -> None:
        self._parameters = tuple(named)
        self.set_params(**named, **settings)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The estimator's parameters. One that is None was not given, and takes its default or that of `config`.

        Args:
            deep: Has no effect, since no parameter is an estimator.

        Returns:
            The parameters by name.

        Example:
            >>> ld.CoxNet(0.05, winsorize=0.01).get_params()["winsorize"]
            0.01
        """
        return {name: getattr(self, name) for name in self._parameters}

    def set_params(self, **parameters: Any) -> Self:
        """Change parameters, for the next fit.

        Args:
            **parameters: The constructor's arguments, or any settings.

        Returns:
            The estimator.

        Example:
            >>> ld.CoxNet().set_params(penalizer=0.01).penalizer
            0.01
        """
        known = (*self._parameters, *KEYWORDS)
        if unknown := [name for name in parameters if name not in known]:
            raise OptionError(*(f"Unknown setting {name!r}.{did_you_mean(name, known)}" for name in unknown))
        self._parameters = tuple(dict.fromkeys([*self._parameters, *parameters]))
        vars(self).update(parameters)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return any(name.endswith("_") for name in vars(self))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=False),
            transformer_tags=TransformerTags() if hasattr(self, "transform") else None,
            input_tags=InputTags(allow_nan=True, string=True, categorical=True),
        )

    def __getstate__(self) -> dict[str, Any]:
        """Once it is fitted, its pickle holds no patient, not even in a parameter that was an array or a frame."""
        state = dict(super().__getstate__())  # type: ignore[call-overload]
        arrays = [name for name in _PER_PATIENT if not isinstance(state.get(name, ""), str | Path)]
        return state | dict.fromkeys(arrays if self.__sklearn_is_fitted__() else [])
