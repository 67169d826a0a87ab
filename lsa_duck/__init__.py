"""Cross-validated Cox variable selection inside the database, with a leakage audit."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from lsa_duck.api.coxnet import cv_coxnet
    from lsa_duck.api.encoder import CoxEncoder
    from lsa_duck.api.fitted import load_model
    from lsa_duck.api.inputs import Surv
    from lsa_duck.api.lsa import cv_lsa
    from lsa_duck.api.priority import PriorityLasso
    from lsa_duck.api.selection import cv_select
    from lsa_duck.api.single import CoxNet, CoxPH
    from lsa_duck.errors import LsaDuckError

__all__ = [
    "CoxEncoder",
    "CoxNet",
    "CoxPH",
    "LsaDuckError",
    "PriorityLasso",
    "Surv",
    "cv_coxnet",
    "cv_lsa",
    "cv_select",
    "load_model",
]

_HOMES = {
    "api.coxnet": ("cv_coxnet",),
    "api.lsa": ("cv_lsa",),
    "api.selection": ("cv_select",),
    "api.priority": ("PriorityLasso",),
    "api.encoder": ("CoxEncoder",),
    "api.fitted": ("load_model",),
    "api.inputs": ("Surv",),
    "api.single": ("CoxNet", "CoxPH"),
    "errors": ("LsaDuckError",),
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `python -m lsa_duck --help` need not load the database.
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
