"""A full-data fit that the user brings from R or SAS: reading it, and checking that it is this cohort's."""

import csv
import json
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lsa_duck.design.build import Design
from lsa_duck.errors import FitError, OptionError, quoted
from lsa_duck.methods.cox import Summary
from lsa_duck.methods.problem import Problem
from lsa_duck.risk.information import Exact, exact
from lsa_duck.solvers.linear import inverse
from lsa_duck.stored.results import Supplied

# Other software stops earlier than this does, so these are loose.
MAX_STATISTIC = 0.1
MAX_COVARIANCE_DIFFERENCE = 0.005


@dataclass(frozen=True)
class OwnFit:
    b: np.ndarray
    V: np.ndarray
    names: list[str] | None = None  # without them, the order is the candidates'

    def __post_init__(self) -> None:
        size = self.b.size
        if self.b.ndim != 1 or self.V.shape != (size, size) or len(self.names or self.b) != size:
            raise OptionError(f"The supplied fit has {size} coefficients, but a covariance of shape {self.V.shape}.")
        if not (np.isfinite(self.b).all() and np.isfinite(self.V).all()):
            raise OptionError(
                "The supplied fit holds a missing or infinite value. Refit without the collinear columns."
            )


def read_own_fit(path: Path) -> OwnFit:
    """docs/command-line.md gives the three layouts."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        if path.suffix.lower() != ".json":
            return _from_table(text)
        content = json.loads(text)
        return OwnFit(
            np.array(content["b"], dtype=float), np.array(content["V"], dtype=float), content.get("candidates")
        )
    except OptionError:
        raise
    except OSError as error:
        raise OptionError(f"Cannot read the supplied fit {str(path)!r}: {error.strerror}.") from None
    except (ValueError, LookupError, TypeError):
        raise OptionError(
            f"{str(path)!r} is not a complete fit. In R: write.csv(cbind(coef = coef(fit), vcov(fit)), file). "
            "In SAS: export the data set of OUTEST= with COVOUT as CSV. In JSON: b, V and candidates."
        ) from None


def _from_table(text: str) -> OwnFit:
    separator = max(",;\t", key=text.splitlines()[-1:][0].count) if ";" not in text else ";"
    rows = [[cell.strip() for cell in row] for row in csv.reader(text.splitlines(), delimiter=separator)]
    header, *body = [row for row in rows if sum(map(bool, row)) > 1]

    def numbers(cells: list[list[str]]) -> np.ndarray:
        return np.array([[float(cell.replace(",", ".")) for cell in row] for row in cells])

    header = [name.upper() for name in header]
    if "_TYPE_" not in header:
        table = numbers([row[1:] for row in body])
        return OwnFit(table[:, 0], table[:, 1:], [row[0] for row in body])
    kind, label = header.index("_TYPE_"), header.index("_NAME_")
    names = [row[label] for row in body if row[kind].upper() == "COV"]
    ordered = [row for wanted in ("PARMS", "COV") for row in body if row[kind].upper() == wanted]
    table = numbers([[row[header.index(name.upper())] for name in names] for row in ordered])
    return OwnFit(table[0], table[1:], names)


def accept(problem: Problem, design: Design, fit: OwnFit) -> tuple[Summary, Supplied]:
    """The user's fit as the summary of all patients, if it maximises this likelihood with this covariance."""
    order = _order(design.recipe.names, fit)
    b, covariance = fit.b[order], fit.V[np.ix_(order, order)]
    found = exact(problem.table, design.matrix, b)
    statistic, difference = distance_from(found, covariance)
    if not statistic <= MAX_STATISTIC:
        raise FitError(
            f"The supplied coefficients are not this cohort's fit: their score statistic is {statistic:.3g}, above "
            f"{MAX_STATISTIC}. They may be of another cohort, other units, or ties other than "
            f"{problem.table.ties}."
        )
    covariance = (covariance + covariance.T) / 2
    if difference > MAX_COVARIANCE_DIFFERENCE or inverse(covariance) is None:
        raise FitError(
            f"The supplied covariance is {difference:.2%} from the model-based one; {MAX_COVARIANCE_DIFFERENCE:.1%} "
            f"is allowed (score statistic {statistic:.3g}). It may be robust, or rounded: refit with robust = FALSE in "
            "R or without COVS in SAS, and export all digits."
        )
    return Summary(b, covariance, found.loglik, statistic, 0, found.rows, found.digest), Supplied(statistic, difference)


def distance_from(found: Exact, covariance: np.ndarray) -> tuple[float, float]:
    """The score statistic, and the covariance's largest relative difference from the model-based one."""
    if (own := inverse(found.information)) is None:
        return np.inf, np.inf
    errors = np.sqrt(np.diag(own))
    return float(found.score @ own @ found.score), float(np.max(np.abs(covariance - own) / np.outer(errors, errors)))


def _order(names: list[str], fit: OwnFit) -> list[int]:
    if fit.names is None:
        if len(fit.b) != len(names):
            raise FitError(f"The supplied fit has {len(fit.b)} coefficients, and this model has {len(names)}.")
        return list(range(len(names)))

    def bare(name: str) -> str:
        # R writes celltype[adeno] as celltypeadeno, and a logical column x as xTRUE.
        return re.sub(r"[\W_]", "", name.removesuffix("TRUE")).casefold()

    loose = {bare(name): i for i, name in enumerate(fit.names)}
    order = [fit.names.index(name) if name in fit.names else loose.get(bare(name), -1) for name in names]
    if sorted(order) != list(range(len(fit.names))):
        lacking = quoted([name for name, i in zip(names, order) if i < 0]) or "nothing"
        extra = quoted([name for i, name in enumerate(fit.names) if i not in order]) or "nothing"
        raise FitError(f"The supplied fit is of another model: it lacks {lacking} and adds {extra}.")
    return order
