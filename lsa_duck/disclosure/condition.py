"""A hold-out's condition, without what may be an id, a date or a rare level."""

import re
from collections.abc import Iterable

MASK = "?"
_NAME = r'"[^"]*"|`[^`]*`|[^\W\d][\w.]*'
_TEXT = r"'(?:[^']|'')*'?|--[^\n]*|/\*.*?\*/"  # or a comment
_BOUND = r"(?<!<)[<>]=?(?!>)\s*-?|\b(?:between|and)\s+(?=\d)"
_NUMBER = r"\.?\d(?:[\w.:/]|[-+](?=\d))*"  # with the rest of an unquoted date
_TOKEN = re.compile(
    rf"(?P<bound>{_BOUND})?(?:(?P<name>{_NAME})|{_TEXT}|(?P<number>{_NUMBER}))", re.DOTALL | re.IGNORECASE
)


def public_condition(condition: str, ids: Iterable[str]) -> str:
    """Only a bound of up to four digits stays, such as a year or an age, and none if one of the `ids` is named."""
    names = {token["name"].strip('`"').casefold() for token in _TOKEN.finditer(condition) if token["name"]}
    of_ids = bool(names & {name.casefold() for name in ids})

    def masked(token: re.Match[str]) -> str:
        short = token["bound"] and re.fullmatch(r"\d{1,4}|\d{0,2}\.\d\d?", token["number"] or "")
        return token[0] if token["name"] or (short and not of_ids) else (token["bound"] or "") + MASK

    return _TOKEN.sub(masked, condition)
