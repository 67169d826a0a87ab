"""The one place where a variable's kind is looked up."""

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.design.terms.encoding import Encoding
from lsa_duck.design.terms.factor import Factor
from lsa_duck.design.terms.flag import Flag
from lsa_duck.design.terms.number import Number
from lsa_duck.design.terms.spline import Spline
from lsa_duck.design.terms.term import Term

KINDS: dict[str, type[Term]] = {"flag": Flag, "number": Number, "factor": Factor, "encoded": Encoding}
GIVEN_BY = {part: kind for kind in list[type[Term]]([*KINDS.values(), Spline]) for part in kind.gives}


def terms_of(cohort: Cohort) -> dict[str, Term]:
    return {name: (Spline if v.knots else KINDS[v.kind])(v) for name, v in cohort.variables.items()}
