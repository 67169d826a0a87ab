"""The circumstances of a run, which its page states and which nothing else can give again."""

from msgspec import Struct


class Stamp(Struct, frozen=True):
    date: str  # in UTC, as 2020-01-31
    extract: str  # its description, without a password or a query
    digests: list[tuple[str, str]]  # the name and SHA-256 of the extract's files
    command: list[str]  # the words that repeat the run, up to the flags that follow from its settings
    versions: dict[str, str]  # of what drew the page; others may draw it differently
