"""The label of a row's stratum: its level or, with several variables, such as `site=a, sex=F`.

In such a label a level's own commas are doubled, so that no two strata share one.
"""

import re
from collections.abc import Iterable

from lsa_duck.stored.model import Expression

MAX_STRATA = 50_000


def stratum_of(variables: dict[str, Expression]) -> Expression:
    codes = {name: code if code[0] == "factor" else ["factor", code] for name, code in variables.items()}
    if len(codes) == 1:
        return next(iter(codes.values()))
    return ["strata", *(part for name, code in codes.items() for part in (["text", name], code))]


def stratum_levels(stratum: Expression, labels: Iterable[str]) -> dict[str, list[str]]:
    """For each column that is itself a variable of the strata, its levels: `read_fields` spells new codes by them."""
    rows: list[tuple[str, ...]] = [(label,) for label in labels]
    if stratum[0] == "strata":
        pattern = re.compile(", ".join(f"{re.escape(name)}=((?:[^,]|,,)*)" for _, name in stratum[1::2]))
        rows = [tuple(part.replace(",,", ",") for part in m.groups()) for (x,) in rows if (m := pattern.fullmatch(x))]
    return {
        variable[1]: list(dict.fromkeys(row[place] for row in rows))
        for place, variable in enumerate(strata_variables(stratum))
        if variable[0] == "column"
    }


def strata_variables(stratum: Expression) -> list[Expression]:
    return [code[1] for code in (stratum[2::2] if stratum[0] == "strata" else [stratum])]
