"""The command `validate`."""

from pathlib import Path
from typing import Any

from lsa_duck.cli.run import load_meanwhile
from lsa_duck.cli.terminal import show_performance
from lsa_duck.run.validation import validate
from lsa_duck.stored.model import Model


def validate_file(model: Path, extract: str | None, out: Path, bands: list[str], given: dict[str, Any]) -> None:
    load_meanwhile("lsa_duck.run.page")
    assessment, study, notices = validate(Model.load(model), extract, given, out, bands)
    show_performance([assessment], study, notices)
    print(f"Wrote {out / 'validation.html'} and the files beside it.")
