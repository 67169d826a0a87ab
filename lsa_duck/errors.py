"""The refusals. Their messages name columns, folds and counts, never a patient."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher, get_close_matches


class LsaDuckError(ValueError):
    """Input or options that cannot be used. The command line exits with 2.

    Attributes:
        problems: A sentence or two for each fault, with its remedy.

    Example:
        >>> try:
        ...     ld.CoxPH().fit("Surv(time, status) ~ ph.ecog", data=lung)
        ... except ld.LsaDuckError as error:
        ...     len(error.problems)
        2
    """

    def __init__(self, *problems: str) -> None:
        self.problems = problems
        listed = "".join(f"\n- {problem}" for problem in problems)
        super().__init__(printable(problems[0] if len(problems) == 1 else f"{len(problems)} problems:{listed}"))


class OptionError(LsaDuckError):
    """An option, a formula or study.toml is wrong."""


class CohortError(LsaDuckError):
    """The extract cannot be read, or its values cannot be analysed."""


class NoEventsError(CohortError):
    """No patient has an event."""


class FitError(LsaDuckError):
    """A Cox model has no unique finite estimate, or a supplied fit is not this cohort's."""


class EngineError(LsaDuckError):
    """The database or the disk could not do the work."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence that suggests the nearest choice, with a leading space; empty if none is near."""
    spelled = {choice.casefold(): choice for choice in choices}
    word = word.casefold()

    def likeness(choice: str) -> tuple[float, list[bool]]:
        return SequenceMatcher(None, choice, word).ratio(), [a == b for a, b in zip(choice, word)]

    near = get_close_matches(word, spelled)
    return f" Did you mean {spelled[max(near, key=likeness)]!r}?" if near else ""


def quoted(names: Sequence[str], most: int = 12) -> str:
    """Column names for a message."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(repr(name) for name in names[:most]) + rest


def printable(text: str) -> str:
    """Text for a terminal. Control characters, which a column's name or a level may hold, are spelled out."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", lambda match: ascii(match[0])[1:-1], text)
