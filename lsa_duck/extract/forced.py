"""Which terms --keep forces in."""

from lsa_duck.errors import did_you_mean
from lsa_duck.extract.blocks import Term, term_key
from lsa_duck.extract.expressions import read_by
from lsa_duck.stored.model import Expression


def forced_terms(
    keep: list[str], terms: list[Term], variables: dict[str, Expression], columns: list[str]
) -> tuple[frozenset[Term], list[str]]:
    """A name keeps the term that has that label, and the main effects that read that column alone."""
    if not keep:
        return frozenset(), []
    by_key: dict[str, set[Term]] = {}
    for term in terms:
        by_key.setdefault(term_key(":".join(term)), set()).add(term)
        if len(term) == 1 and len(read := read_by(variables[term[0]])) == 1:
            by_key.setdefault(term_key(read.pop()), set()).add(term)
    problems = []
    for name in dict.fromkeys(name for name in keep if term_key(name) not in by_key):
        remedy = " Add it to the candidates as a term of its own, or take it out of --keep."
        if term_key(name) not in map(term_key, columns):
            remedy = did_you_mean(name, [*map(":".join, terms), *columns]) or remedy
        problems.append(f"--keep names {name!r}, which is not a candidate.{remedy}")
    return frozenset(term for name in keep for term in by_key.get(term_key(name), ())), problems
