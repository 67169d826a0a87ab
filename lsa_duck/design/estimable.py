"""Which columns cannot be estimated in a sample, by that sample's own rows."""

import math
from typing import NamedTuple

from lsa_duck.design.moments import Moments
from lsa_duck.design.terms.product import Product
from lsa_duck.stored.recipe import Column

CONSTANT, RARE = "constant", "too rare"
ABSORBED = "constant within strata"
COLLINEAR = "collinear"  # with the earlier columns of its whole term


class Fault(NamedTuple):
    """Why an unpenalised fit cannot estimate a column."""

    column: Column
    reason: str
    original: Column | None = None  # of a copy
    lacking: str = ""  # what no event has, if it is too rare
    of_flag: bool = False
    forced: bool = False  # of a forced term that has no column

    @property
    def despite_penalty(self) -> bool:
        """Whether a penalised fit refuses it too."""
        return self.forced or self.reason in (ABSORBED, COLLINEAR)


def fault_of(product: Product, moments: Moments, events: int, absorbed: bool) -> Fault | None:
    """With every event at one end of a column's range, the likelihood rises for ever as its coefficient grows."""
    if not moments.varies:
        return Fault(product.column, CONSTANT, of_flag=product.flag)
    if absorbed:
        return Fault(product.column, ABSORBED)
    for end, other, beyond in ((moments.low, 1, "more than its least"), (moments.high, 0, "less than its greatest")):
        if math.isclose(moments.event_total, events * end, rel_tol=1e-10):
            return Fault(
                product.column,
                RARE,
                lacking=f"the value {other}" if product.binary else f"{beyond} value",
                of_flag=product.flag,
            )
    return None


def reason(
    product: Product, moments: Moments, fault: Fault | None, events: int, min_events: int, penalised: bool
) -> str | None:
    """Why a column is set aside, if it is. A named one is otherwise left for the fit to estimate or refuse."""
    if product.forced:
        return None
    if product.flag:
        too_few = min(moments.ones, events - moments.ones) < min_events
    else:
        too_few = moments.ones < product.fewest_events
    if not moments.varies and (penalised or too_few or product.fewest_events):
        return CONSTANT
    return fault.reason if fault and product.implied else RARE if too_few else None
