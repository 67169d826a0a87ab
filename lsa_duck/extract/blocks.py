"""Which terms belong to which block of the priority lasso."""

from collections.abc import Container

from lsa_duck.errors import did_you_mean, quoted
from lsa_duck.extract.expressions import requests
from lsa_duck.settings.concerns import Block
from lsa_duck.stored.model import Expression

Term = tuple[str, ...]  # a product of variables


def block_terms(
    blocks: list[Block],
    terms: list[Term],
    variables: dict[str, Expression],
    passed_over: set[str],
    codes: Container[str],
    has_rows: bool,
) -> tuple[dict[str, list[Term]], list[str]]:
    """Each block's terms, and the blocks' faults.

    A block names a term with its variables in any order, or names the one column that it reads. It may also name
    those in `passed_over`, to no effect. The block of codes takes those terms of the columns `codes` that no block
    names, and `has_rows` if there are codes that are no columns.
    """
    if not blocks:
        return {}, []
    owners: dict[str, list[str]] = {}
    for block in blocks:
        for name in block.columns:
            owners.setdefault(term_key(name), []).append(block.name)
    by_block: dict[str, list[Term]] = {block.name: [] for block in blocks}
    ignored = set(map(term_key, passed_over))
    used, loose = set(ignored), list[Term]()
    of_codes = next((by_block[block.name] for block in blocks if block.codes), None)
    for term in terms:
        home = of_codes if of_codes is not None and all(name in codes for name in term) else loose
        read = {term_key(request.name) for name in term for request in requests(variables[name], "auto")}
        key = label if (label := term_key(":".join(term))) in owners or len(read) != 1 else read.pop()
        used.add(key)
        (by_block[owners[key][0]] if key in owners else home).append(term)
    problems = [f"{name!r} is in more than one block." for name, names in owners.items() if len(names) > 1]
    problems += [
        f"A block names {name!r}, which is not a candidate.{did_you_mean(name, variables)}"
        for name in owners
        if name not in used
    ]
    if loose:
        problems.append(f"{quoted([':'.join(term) for term in loose])}: in no block. Add each to one, or leave it out.")
    if has_rows and of_codes is None:
        problems.append("The long table's codes are in no block. Give one block codes = true.")
    if len(by_block) < len(blocks):
        problems.append("Two blocks have the same name.")
    problems += [
        f"The block {block.name!r} has no candidate left. Remove it."
        for block in blocks
        if not by_block[block.name] and set(map(term_key, block.columns)) <= ignored and not (block.codes and has_rows)
    ]
    return by_block, problems


def term_key(label: str) -> str:
    """Letter case and the order of a product do not count, nor do the spaces in a call."""
    parts = label.casefold().replace("`", "").split(":")
    return ":".join(sorted("".join(part.split()) if "(" in label else part.strip() for part in parts))
