"""New patients' codes that come as ordinary columns. They may be thousands, so they are summed as they are read."""

from collections.abc import Collection
from dataclasses import replace

from lsa_duck.engine.duckdb_sources import delimited_errors
from lsa_duck.errors import quoted
from lsa_duck.extract.fields import Request, read_fields
from lsa_duck.extract.table import LARGEST, ColumnType, Extract
from lsa_duck.predict.codes import SUMS, measured_codes, selected_codes, with_codes_summed
from lsa_duck.settings.concerns import SourceSettings
from lsa_duck.stored.model import Model

_DOUBLE: ColumnType = "double"


def with_columns_summed(
    model: Model, extract: Extract, tried: list[SourceSettings], beside: Collection[str]
) -> tuple[Model, Extract, list[str]]:
    """The model and the extract with sums in place of those codes, and the problems. Columns `beside` them stay."""
    slopes = {name: own for name, own in selected_codes(model).items() if extract.find(name)}
    if not slopes:
        return model, extract, []
    engine, requests = extract.engine, [Request(extract.find(name) or name, "number") for name in slopes]
    for settings in tried:
        with delimited_errors():
            fields = read_fields(extract, requests, settings, beside=True)
        if not fields.problems:
            break
    else:
        faults = [f"{request.name!r} {refusal.fault}" for request, refusal in fields.refused.items()]
        return model, extract, [f"{fault}. Write it as the training data did, or check --decimal." for fault in faults]

    unused = {column.name.casefold() for column in model.preprocessing.columns if column.is_code}
    unused -= {name.casefold() for name in beside}
    kept, measured = [name for name in extract.names if name.casefold() not in unused], measured_codes(model)
    columns = [fields.by_request[request].column for request in requests]
    with delimited_errors():
        rows = engine.store(
            "predict/column_sums",
            rows=fields.rows,
            kept=[extract.column(name)[0] for name in kept],
            filled=[f"coalesce({column}, 0)" for column in columns],
            is_flag={column: name not in measured for column, name in zip(columns, slopes)},
            slopes=list(zip(*slopes.values())),
            largest=LARGEST,
        )
    sums, found, names = SUMS[: len(model.causes)], engine.fetch("predict/column_faults", rows=rows), list(slopes)
    problem = (
        f"In {found['n_rows'].sum():,} rows, a code's column is empty, is infinite, or is a flag and neither 0 nor 1: "
        f"{quoted([names[place] for place in found['faulty']])}. These came from a long table in which no row meant "
        "0. Write those zeros out and the rest as the training data did, or give the codes with --long-table."
    )
    types = [extract.column(name)[1] for name in kept] + [_DOUBLE] * len(sums)
    narrow = replace(extract, rows=rows, names=[*kept, *sums], types=types)
    return with_codes_summed(model, slopes), narrow, [problem] * bool(len(found["faulty"]))
