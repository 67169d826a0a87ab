"""The relations by which an exported query reads tables whose columns' types it does not know."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from lsa_duck.cohort.profile import LARGEST
from lsa_duck.engine.base import Engine, Relation
from lsa_duck.extract.codes import Respelling, respelling
from lsa_duck.extract.fields import Request
from lsa_duck.predict.codes import measured_codes, selected_codes
from lsa_duck.predict.inputs import OFFSET, Needed, levels_by_column
from lsa_duck.stored.model import Model

_ADDED_ZEROS = "[.]?0+$"  # of a number with a point
_ZERO_FRACTION = "[.]0+$"


def read_fields(
    engine: Engine, rows: Relation, needed: list[Needed], columns: dict[Request, str], carried: list[str], dialect: str
) -> Relation:
    """The variables' `columns`: see sql/predict/warehouse_fields.sql."""
    levels = levels_by_column(needed)
    plain = {v.requests[0] for v in needed if v.source.kind == "number" and v.is_column}
    plain -= {Request(name, "number") for v in needed if v.column == OFFSET for name, _ in v.requests}
    codes, zeros = {}, {}
    for request, column in columns.items():
        if request.reading == "code":
            known = levels.get(request.name, [])
            as_number = respelling(known, "decimal")
            # The codes are text if they are only compared with text, or if the model tells 250.1 from 250.10.
            is_text = not known or len(as_number.by_plain) < len(as_number.exact)
            codes[column] = respelling(known, "text") if is_text else as_number
            zeros[column] = "[.]0$" if is_text else _ADDED_ZEROS
    numbers = [column for request, column in columns.items() if request in plain]
    operands = [column for request, column in columns.items() if request not in plain and column not in codes]
    rows = _spelled(engine, rows, list(columns.values()), zeros, dialect)
    return _fields(engine, rows, carried, numbers, operands, codes, dialect)


def join_codes(
    engine: Engine,
    model: Model,
    cohort: Relation,
    long: Relation,
    pivoted: Mapping[str, str],
    sums: Sequence[str],
    dialect: str,
) -> Relation:
    """See sql/predict/warehouse_joined.sql. `pivoted` has the code of each new column. `sums` are by cause."""
    meanings, slopes, measured = model.long_columns or {}, selected_codes(model), measured_codes(model)
    names = list(dict.fromkeys([*pivoted.values(), *slopes]))
    # Codes that only their zeros tell apart are text. Any others may be held as numbers, whose type adds zeros.
    is_text = bool(model.long_table and model.long_table.twins) or len(set(map(_plain, meanings))) < len(meanings)
    valueless = set(model.long_table.valueless if model.long_table else ())
    table = {
        "code": np.array([(name if is_text else _plain(name)).lower() for name in names], dtype=object),
        "place": np.arange(len(names)),
        "is_flag": np.array([name in slopes and name not in measured for name in names], dtype=int),
        "is_valueless": np.array([name in valueless for name in names], dtype=int),
    } | {f"slope_{m}": np.array([slopes[n][m] if n in slopes else 0.0 for n in names]) for m in range(len(sums))}
    distinct = engine.select("predict/warehouse_codes", long=long)
    entries = engine.select(
        "predict/warehouse_entries",
        long=long,
        spelled=_spelled(engine, distinct, ["code"], {} if is_text else {"code": _ADDED_ZEROS}, dialect),
        spelling="code_text" if is_text else "code_plain",
        codes=(codes := engine.upload("codes", table)),
    )
    entries = _spelled(engine, entries, ["person", "amount"], {"person": _ZERO_FRACTION}, dialect)
    places = {name: place for place, name in enumerate(names)}
    by_patient = engine.select(
        "predict/warehouse_sums",
        entries=_fields(engine, entries, ["person_plain", "place", "is_valueless"], [], ["amount"], {}, dialect),
        codes=codes,
        sums=sums,
        pivoted={column: places[name] for column, name in pivoted.items()},
        largest=LARGEST,
    )
    return engine.select(
        "predict/warehouse_joined",
        cohort=_spelled(engine, cohort, ["patient"], {"patient": _ZERO_FRACTION}, dialect),
        by_patient=by_patient,
        sums=sums,
        pivoted={column: "null" if meanings[name] == "missing" else "0e0" for column, name in pivoted.items()},
    )


def _plain(code: str) -> str:
    return re.sub(_ADDED_ZEROS, "", code) if re.fullmatch("-?[0-9]+[.][0-9]+", code) else code


def _spelled(engine: Engine, rows: Relation, columns: list[str], zeros: dict[str, str], dialect: str) -> Relation:
    rows = engine.select("predict/warehouse_texts", rows=rows, columns=columns)
    return engine.select("predict/warehouse_plain", rows=rows, codes=zeros, target=dialect)


def _fields(
    engine: Engine,
    rows: Relation,
    carried: list[str],
    numbers: list[str],
    operands: list[str],
    codes: dict[str, Respelling],
    dialect: str,
) -> Relation:
    return engine.select(
        "predict/warehouse_fields",
        rows=rows,
        carried=carried,
        numbers=numbers,
        operands=operands,
        codes=codes,
        target=dialect,
    )
