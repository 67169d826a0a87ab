"""A run's folder. Nothing in it is ever lost: another's file is refused, and an earlier run's are moved aside."""

import itertools
import logging
import os
import re
from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path

from lsa_duck.errors import OptionError, quoted
from lsa_duck.stored import storage

R_FILES = ("folds.csv", "analysis_rows.csv", "analysis_plan.json", "repeat_in_r.R")
HEAD = 20_000  # bytes, within which each file shows who wrote it

_STORED = rb'\A\{\s*"format_version":\s*\d+,\s*'
_MARKS = {
    "model.json": _STORED + b'"method"',
    "results.json": _STORED + b'"ties"',
    "coefficients.csv": rb"\A(cause,)?(block,)?term,coefficient,hazard_ratio,selected,folds_selected",
    "cv_curve.csv": rb"\A(cause,)?(block,)?(fraction|penalizer),mean_loss,se,loss_fold_",
    "report.html": rb"Cox model selection and leakage audit</title>",
    "audit.json": rb'"passes_when"',
    "audit.sql": rb"\A--[^\n]*lsa_duck",
    "performance.csv": rb"\Asample,group,measure,horizon,threshold,",
    "characteristics.csv": rb"\Asample,variable,level,statistic,value",
    "follow_up.csv": rb"\Asample,group,patients,events",
    "equation.csv": rb"\Amodel,part,name,",
    "terms.csv": rb"\Amodel,block,term,label,",
    "validation.html": rb"lsa_duck validation</title>",
    "repeat_in_r.R": rb"# Repeats an lsa_duck run",
}
MODEL_FILES = tuple(_MARKS)[:4]
REPORT_FILES = tuple(_MARKS)[4:12]
VALIDATION_FILES = ("validation.html", "performance.csv", "characteristics.csv", "follow_up.csv")


def check_folder(folder: Path, names: Iterable[str]) -> None:
    """Refuse, before any work, a folder into which these files could not be written."""
    with storage.staged(folder):
        _refuse_others(folder, names, _earlier_run(folder))


def check_validation_folder(folder: Path) -> None:
    if held := [name for name in _earlier_run(folder) if name not in VALIDATION_FILES]:
        raise OptionError(
            f"{str(folder)!r} holds a run's {quoted(held)}, which a validation would move aside. Choose another --out."
        )
    check_folder(folder, VALIDATION_FILES)


def write_outputs(
    folder: Path, files: dict[str, bytes], inputs: list[Path], extras: Callable[[Path], None] | None = None
) -> None:
    """Write a run's files together. `extras` writes more into the folder that it is given."""
    with storage.staged(folder) as stage:
        for name, content in files.items():
            (stage / name).write_bytes(content)
        if extras:
            extras(stage)
        new, read = [path.name for path in stage.iterdir()], {path.resolve() for path in inputs}
        if clash := {(folder / name).resolve() for name in new} & read:
            raise OptionError(f"The results would replace the extract {str(clash.pop())!r}. Choose another --out.")
        earlier = [name for name in _earlier_run(folder) if (folder / name).resolve() not in read]
        _refuse_others(folder, new, earlier)
        if any(not (folder / name).is_file() or (folder / name).read_bytes() != files.get(name) for name in earlier):
            _move_aside(folder, earlier)


def _earlier_run(folder: Path) -> list[str]:
    names = [name for name, mark in _MARKS.items() if re.search(mark, _head(folder / name))]
    # The R export's other files could be anyone's, unless its script is beside them.
    return names + [name for name in R_FILES[:-1] if R_FILES[-1] in names and (folder / name).exists()]


def _head(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(HEAD)


def _refuse_others(folder: Path, names: Iterable[str], ours: list[str]) -> None:
    if others := sorted(name for name in names if os.path.lexists(folder / name) and name not in ours):
        raise OptionError(
            f"{str(folder)!r} holds {quoted(others)}, which lsa_duck did not write and will not replace. "
            "Choose another --out, or move them."
        )


def _move_aside(folder: Path, names: list[str]) -> None:
    written = datetime.fromtimestamp(max((folder / name).stat().st_mtime for name in names))
    stem = f"earlier-{written:%Y-%m-%d-%H%M%S}"
    places = (folder / (f"{stem}-{number}" if number > 1 else stem) for number in itertools.count(1))
    aside = next(place for place in places if not os.path.lexists(place))
    aside.mkdir()
    for name in names:
        (folder / name).rename(aside / name)
    logging.getLogger("lsa_duck").warning("An earlier run's files were moved to %s.", aside)
