"""audit.sql: the audit's very statements, with a start that reads `source` and an end that gives the verdicts."""

import json
import math
from dataclasses import replace

from lsa_duck.audit.codes import listed_codes
from lsa_duck.audit.rendering import Renderer
from lsa_duck.audit.script import Statement, as_columns, in_order
from lsa_duck.engine.base import Relation
from lsa_duck.engine.connect import connect
from lsa_duck.engine.templates import double
from lsa_duck.extract.fields import Field
from lsa_duck.extract.source import Source, named_rows
from lsa_duck.settings.concerns import EngineSettings
from lsa_duck.stored.results import Results

EXACT_TIMES = 1e10  # below this, rounding to ten digits leaves whole numbers as they are
_NEEDS = {"text": "text, or a number that serves as a code", "date": "a date"}


def standalone_sql(source: Source, results: Results, verdicts: Statement, last_time: float) -> str:
    """The text depends on the study and the run, and not on the extract's format or the engine."""
    renderer = Renderer("duckdb")
    kept = {"text", "date"} | ({"integer"} if last_time >= EXACT_TIMES else set())
    fields = {
        request: Field(f"f{i}", "text" if request.reading == "id" else field.kind if field.kind in kept else "double")
        for i, (request, field) in enumerate(sorted(source.fields.by_request.items()))
    }
    long, table = source.extract.long_columns, source.extract.codes
    needed = [(json.dumps(r.name), _NEEDS.get(f.kind, "a number")) for r, f in fields.items() if r.name not in long]
    read = [name for name in long if name in {request.name for request in fields}]
    header = {
        "columns": dict.fromkeys(needed),
        "long_table": bool(read or table),
        "candidates": [json.dumps(candidate.name) for candidate in source.plan.candidates],
    }
    numbers = table.positions if table else {name: code for code, name in enumerate(read)}

    def column(name: str) -> str:
        if name not in long:
            return 'source."' + name.replace('"', '""') + '"'
        return f'coalesce(audit_columns."{numbers[name]}", {double(math.nan if long[name] == "missing" else 0.0)})'

    identifier = column(source.plan.roles["patient"][1]) if read or table else None
    reading = {"fields": [(column(r.name), f) for r, f in fields.items()], "widened": bool(read), "id": identifier}
    with connect(EngineSettings(threads=1)) as duckdb:
        typed = replace(source.fields, rows=Relation("audit_source"), by_request=fields)
        named = named_rows(replace(source, extract=replace(source.extract, engine=duckdb), fields=typed), False)[0]
    texts = [renderer.template("header", header)]
    if identifier:
        if table:
            rows = [(name, numbers[name], table.meaning(name) != "zero") for name in listed_codes(table, results)]
            rows += [(name, -1, False) for name in sorted(table.excluded)]
        else:
            rows = [(name, numbers[name], long[name] != "zero") for name in read]
        texts += _long_table(renderer, identifier, rows, len(numbers) if table else 0, [numbers[n] for n in read])
    texts.append(_create("view", "audit_source", renderer.template("source", reading)))
    if "patient" in source.plan.roles:
        texts.append(_create("view", "audit_extract", str(named.sql)))
    else:
        texts.append(_create("view", "audit_named", str(named.sql)))
        numbered = renderer.template("numbered", {"rows": "audit_named"})
        texts.append(_create("table", "audit_extract", numbered))
    for statement in in_order(verdicts)[:-1]:
        if statement.template != "extract":
            kind = "view" if statement.keeping == "view" else "table"
            texts.append(_create(kind, renderer.name(statement), renderer.sql(statement)))
            if statement.keeping == "table":
                texts += [f"drop table {renderer.name(shared)};" for shared in _shared_inputs(statement)]
    return "\n\n".join([*texts, renderer.sql(verdicts) + ";\n"])


def _long_table(
    renderer: Renderer, identifier: str, codes: list[tuple[str, int, bool]], count: int, columns: list[int]
) -> list[str]:
    """The statements that read it. `count` is of all its codes, or 0 if only those given are read."""
    listed = as_columns(codes or [("", -1, False)], {"name": str, "code": int, "keeps_zeros": int})
    tables = {
        "code_names": renderer.sql(Statement("code_names", "stored", "table", {"columns": listed})),
        "people": renderer.template("long_people", {"id": identifier}),
        "entries": renderer.template("long_entries", {"listed": "audit_code_names", "count": count}),
    }
    tables |= {"columns": renderer.template("long_columns", {"codes": columns})} if columns else {}
    return [_create("table", f"audit_{name}", sql) for name, sql in tables.items()]


def _create(kind: str, name: str, sql: str) -> str:
    return f"create or replace temp {kind} {name} as\n{sql};"


def _shared_inputs(statement: Statement) -> dict[Statement, None]:
    unstored = [needed for needed in statement.inputs if needed.keeping != "table"]
    below = [shared for needed in unstored for shared in _shared_inputs(needed)]
    return dict.fromkeys([*below, *(needed for needed in unstored if needed.keeping == "shared")])
