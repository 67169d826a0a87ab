"""audit.sql: the audit's very statements, with a start that reads `source` and an end that gives the verdicts."""

import json
from dataclasses import replace

from lsa_duck.audit.rendering import Renderer
from lsa_duck.audit.script import Script, Statement, in_order
from lsa_duck.engine.base import Relation
from lsa_duck.engine.connect import connect
from lsa_duck.extract.fields import Field
from lsa_duck.extract.source import Source, named_rows
from lsa_duck.settings.concerns import EngineSettings

EXACT_TIMES = 1e10  # below this, rounding to ten digits leaves whole numbers as they are
_NEEDS = {"text": "text, or a number that serves as a code", "date": "a date"}


def standalone_sql(source: Source, script: Script, verdicts: Statement, last_time: float) -> str:
    """The text depends on the study and the run, and not on the extract's format or the engine."""
    renderer = Renderer("duckdb")
    kept = {"text", "date"} | ({"integer"} if last_time >= EXACT_TIMES else set())
    fields = {
        request: Field(f"f{i}", "text" if request.reading == "id" else field.kind if field.kind in kept else "double")
        for i, (request, field) in enumerate(sorted(source.fields.by_request.items()))
    }
    header = {
        "columns": dict.fromkeys((json.dumps(r.name), _NEEDS.get(f.kind, "a number")) for r, f in fields.items()),
        "candidates": [json.dumps(candidate.name) for candidate in source.plan.candidates],
    }
    quoted = [('"' + request.name.replace('"', '""') + '"', field) for request, field in fields.items()]
    with connect(EngineSettings(threads=1)) as duckdb:
        typed = replace(source.fields, rows=Relation("audit_source"), by_request=fields)
        named = named_rows(replace(source, extract=replace(source.extract, engine=duckdb), fields=typed), False)[0]
    texts = [renderer.template("header", header)]
    texts.append(_create("view", "audit_source", renderer.template("source", {"fields": quoted})))
    if "patient" in source.plan.roles:
        texts.append(_create("view", renderer.name(script.extract), str(named.sql)))
    else:
        texts.append(_create("view", "audit_named", str(named.sql)))
        numbered = renderer.template("numbered", {"rows": "audit_named"})
        texts.append(_create("table", renderer.name(script.extract), numbered))
    for statement in in_order(verdicts)[:-1]:
        if statement is not script.extract:
            kind = "view" if statement.keeping == "view" else "table"
            texts.append(_create(kind, renderer.name(statement), renderer.sql(statement)))
            if statement.keeping == "table":
                texts += [f"drop table {renderer.name(shared)};" for shared in _shared_inputs(statement)]
    return "\n\n".join([*texts, renderer.sql(verdicts) + ";\n"])


def _create(kind: str, name: str, sql: str) -> str:
    return f"create or replace temp {kind} {name} as\n{sql};"


def _shared_inputs(statement: Statement) -> dict[Statement, None]:
    unstored = [needed for needed in statement.inputs if needed.keeping != "table"]
    below = [shared for needed in unstored for shared in _shared_inputs(needed)]
    return dict.fromkeys([*below, *(needed for needed in unstored if needed.keeping == "shared")])
