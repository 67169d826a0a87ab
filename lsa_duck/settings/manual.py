"""The tables of docs/study.md. To write them again: python -m lsa_duck.settings.manual docs/study.md"""

import re
import sys
from pathlib import Path

from lsa_duck.settings.concerns import ColumnSettings
from lsa_duck.settings.declaration import Concern, settings_of
from lsa_duck.settings.study import CONCERNS


def with_tables(page: str) -> str:
    """The page with each concern's table, which is the first after its heading, as it is declared."""
    concerns: list[type[Concern]] = [*CONCERNS.values(), ColumnSettings]
    for concern in concerns:
        before, heading, after = page.partition(f"## {concern.__doc__}\n")
        table = re.search(r"(?m)(^\|.*\n)+", after)
        if table is None:
            raise LookupError(f"The page has no table under the heading {concern.__doc__!r}.")
        page = before + heading + after[: table.start()] + _table(concern) + after[table.end() :]
    return page


def _table(concern: type[Concern]) -> str:
    rows = [("Key", "Default", "Meaning"), ("---",) * 3]
    for setting in settings_of(concern):
        words = " or ".join(f'`"{word}"`' for word in setting.choices)
        choices = f" {'A number, or ' * setting.metavar.startswith('X|')}{words}." if words else ""
        rows.append((f"`{setting.name}`", setting.shown_default, setting.about.help + choices))
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(with_tables(path.read_text(encoding="utf-8")), encoding="utf-8")
