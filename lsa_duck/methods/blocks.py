"""Sharing a cohort's terms out among the blocks of a priority lasso."""

from typing import Any

from lsa_duck.cohort.cohort import Cohort
from lsa_duck.errors import OptionError, did_you_mean, quoted
from lsa_duck.extract.expressions import requests


def block_terms(cohort: Cohort, blocks: Any) -> dict[str, list[tuple[str, ...]]]:
    """Each block's terms. A block names a term as the formula does, or names the one column that it reads."""
    blocks = blocks if isinstance(blocks, list) else blocks.priority.blocks  # TRANSITIONAL
    owners: dict[str, list[str]] = {}
    for block in blocks:
        for name in block.columns:
            owners.setdefault(name.casefold(), []).append(block.name)
    terms: dict[str, list[tuple[str, ...]]] = {block.name: [] for block in blocks}
    used, loose = set(), list[tuple[str, ...]]()
    for term in cohort.terms:
        read = {r.name.casefold() for name in term for r in requests(cohort.variables[name].expression, "auto")}
        key = label if (label := ":".join(term).casefold()) in owners or len(read) != 1 else read.pop()
        used.add(key)
        (terms[owners[key][0]] if key in owners else loose).append(term)
    problems = [f"{name!r} is in more than one block." for name, homes in owners.items() if len(homes) > 1]
    problems += [
        f"A block names {name!r}, which is not a candidate.{did_you_mean(name, cohort.variables)}"
        for name in owners
        if name not in used
    ]
    if loose:
        problems.append(f"{quoted([':'.join(term) for term in loose])}: in no block. Add each to one, or leave it out.")
    if len(terms) < len(blocks):
        problems.append("Two blocks have the same name.")
    if problems:
        raise OptionError(*problems)
    return terms
