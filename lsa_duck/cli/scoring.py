"""The commands `predict` and `export-sql`."""

import sys
from pathlib import Path
from typing import Any

from lsa_duck.errors import OptionError, printable
from lsa_duck.predict.bands import with_bands
from lsa_duck.predict.files import check_query_target
from lsa_duck.predict.scores import write_scores
from lsa_duck.settings.study import make_study
from lsa_duck.stored import storage
from lsa_duck.stored.model import Model


def load_banded(path: Path, bands: list[str]) -> Model:
    model, notices = with_bands(Model.load(path), bands)
    for notice in notices:
        print(printable(notice), file=sys.stderr)
    return model


def predict_file(
    model: Model, extract: str, horizons: list[str], curves: bool, out: Path, given: dict[str, Any]
) -> None:
    study = make_study(given)
    rows, notices = write_scores(
        model, extract, out, horizons, as_curves=curves, source=study.source, engine=study.engine
    )
    for notice in notices:
        print(printable(notice), file=sys.stderr)
    print(f"Wrote {'curves' if curves else 'scores'} for {rows:,} rows to {out}.")


def export_query(
    model: Path,
    dialect: str,
    table: str,
    horizons: list[str],
    out: Path | None,
    long_table: str | None = None,
    long_columns: list[str] | None = None,
) -> None:
    from lsa_duck.predict.export import export_sql, needed_codes

    stored = Model.load(model)
    query = export_sql(stored, dialect, table, horizons, long_table, long_columns)
    if not long_table and (codes := needed_codes(stored)):
        print(
            f"The query reads {len(codes):,} codes as columns. To join their table, give --long-table.", file=sys.stderr
        )
    if out is None:
        if sys.stdout.isatty() and printable(query) != query:
            raise OptionError("A name or a level holds a control character, which a terminal would obey. Use --out.")
        sys.stdout.buffer.write(query.encode())  # A console's escape for an accent would be another level.
        return
    check_query_target(out)
    storage.write_files(out.parent, {out.name: query.encode()})
    print(f"Wrote {out}.")
