"""Columns that are given two parts which do not go together."""

from lsa_duck.errors import quoted
from lsa_duck.extract.blocks import Term
from lsa_duck.extract.expressions import column, read_by
from lsa_duck.extract.roles import uncensored
from lsa_duck.extract.strata import strata_variables
from lsa_duck.stored.model import Expression


def _ends(*roles: Expression) -> set[str]:
    """The columns that some roles read, but for an index date, which is known from the start."""
    return read_by(*(role[-1] if role[0] == "days" else role for role in map(uncensored, roles)))


def grouping_problems(
    roles: dict[str, Expression], subgroups: dict[str, Expression], condition: Expression | None
) -> list[str]:
    outcome = _ends(roles["stop"], roles["event"]) - (read_by(roles["entry"]) if "entry" in roles else set())
    groupings = [("--test-where", condition), ("--strata", roles.get("stratum"))]
    groupings += [("--subgroups", expression) for expression in subgroups.values()]
    return [
        f"{option} reads {quoted(clashing)}, of the outcome. Group the patients by what was known at baseline."
        for option, expression in groupings
        if expression and (clashing := sorted(outcome & read_by(expression)))
    ]


def role_problems(roles: dict[str, Expression], candidates: dict[str, Expression], terms: list[Term]) -> list[str]:
    # An entry time and an index date are known from the start, so a user may name them.
    barred = _ends(*(expression for role, expression in roles.items() if role != "stratum"))
    barred -= read_by(roles["entry"]) if "entry" in roles else set()
    if clashing := sorted(barred & read_by(*candidates.values())):
        return [
            f"{quoted(clashing)}: the id and the outcome cannot be candidates too, nor can the weights, offset, "
            "folds or clusters. Remove them from the candidates."
        ]
    strata = strata_variables(roles["stratum"]) if "stratum" in roles else []
    fixed = {name for name, e in candidates.items() if all(column(read) in strata for read in read_by(e))}
    if strata and (absorbed := [":".join(term) for term in terms if fixed.issuperset(term)]):
        return [
            f"{quoted(absorbed)}: the strata's own baselines leave no effect of these to estimate. "
            "Remove them from the candidates, or from the strata."
        ]
    return []
