"""A full-data fit that the user brings from R or SAS: reading it, and checking that it is this cohort's."""

import csv
import json
import re
from collections.abc import Sequence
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
_SAS_ROWS = ("PARMS", "COV", "COVM", "COVS")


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
    except (ValueError, LookupError, TypeError, csv.Error):
        raise OptionError(
            f"{str(path)!r} is not a complete fit. In R: write.csv(cbind(coef = coef(fit), vcov(fit)), file). "
            "In SAS: export the data set of OUTEST= with COVOUT as CSV. In JSON: b, V and candidates."
        ) from None


def _from_table(text: str) -> OwnFit:
    splits = (csv.reader(text.splitlines(), delimiter=separator, skipinitialspace=True) for separator in "\t;,")
    tables = ([[cell.strip() for cell in row] for row in split if sum(map(bool, row)) > 1] for split in splits)
    rows = next((table for table in tables if len(table) > 1), [])
    start = next((i for i, row in enumerate(rows) if {"COEF", "_TYPE_"} & {cell.upper() for cell in row}), 0)
    header, *body = rows[start:]
    place = {name.upper(): j for j, name in enumerate(header)}
    if "_TYPE_" not in place:
        label = header.index("") if "" in header else 0
        names = [row[label] for row in body]
        by_name = {"coef", *names} <= set(header)
        table = _numbers(body, [header.index(n) for n in ("coef", *names)] if by_name else range(1, len(body[0])))
        return OwnFit(table[:, 0], table[:, 1:], names)
    of_type = {word: [row for row in body if row[place["_TYPE_"]].upper() == word] for word in _SAS_ROWS}
    # Asked for both covariances, SAS calls the model-based one COVM and the robust one COVS.
    covariance = of_type["COVM"] or of_type["COV"] or of_type["COVS"]
    names = [row[place["_NAME_"]] for row in covariance]
    table = _numbers(of_type["PARMS"] + covariance, [place[name.upper()] for name in names])
    return OwnFit(table[0], table[1:], names)


def _numbers(rows: list[list[str]], places: Sequence[int]) -> np.ndarray:
    cells = [["nan" if row[j] in ("", ".", "NA") else row[j] for j in places] for row in rows]
    return np.array([[float(cell.replace(",", ".").replace("\u2212", "-")) for cell in row] for row in cells])


def accept(problem: Problem, design: Design, fit: OwnFit) -> tuple[Summary, Supplied]:
    """The user's fit as the summary of all patients, if it maximises this likelihood with this covariance."""
    order = _order(design.recipe.names, fit)
    b, covariance = fit.b[order], fit.V[np.ix_(order, order)]
    sums = exact(problem.table, design.matrix, b)
    statistic, difference = distance_from(sums, covariance)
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
    return Summary(b, covariance, sums.loglik, statistic, 0, sums.rows, sums.digest), Supplied(statistic, difference)


def distance_from(sums: Exact, covariance: np.ndarray) -> tuple[float, float]:
    """The score statistic, and the covariance's largest relative difference from the model-based one."""
    if (model_based := inverse(sums.information)) is None:
        return np.inf, np.inf
    errors = np.sqrt(np.diag(model_based))
    return float(sums.score @ model_based @ sums.score), float(
        np.max(np.abs(covariance - model_based) / np.outer(errors, errors))
    )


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
