"""Running the audit's statements on the engine that holds the extract."""

from lsa_duck.audit.rendering import Renderer
from lsa_duck.audit.script import Statement, in_order
from lsa_duck.engine.base import Engine, Relation


def execute(engine: Engine, given: dict[Statement, Relation], figures: Statement) -> dict[int, float]:
    """Each test's figure, from the `given` relations. Tables that do not read each other are made side by side."""
    renderer = Renderer(engine.dialect, engine.name("audit") + "_")
    relations: dict[Statement, Relation] = {}

    def alias(statement: Statement, rows: Relation) -> Relation:
        return Relation(renderer.name(statement), f"select * from {rows}", (rows,))

    def relation(statement: Statement) -> Relation:
        if statement not in relations:
            inputs = tuple(map(relation, statement.inputs))
            name, shared = renderer.name(statement), statement.keeping == "shared"
            relations[statement] = Relation(name, renderer.sql(statement), inputs, shared)
        return relations[statement]

    with engine.scope():
        depths: dict[Statement, int] = {}
        waves: dict[int, list[Statement]] = {}
        for statement in in_order(figures)[:-1]:
            depths[statement] = max((depths[needed] for needed in statement.inputs), default=0)
            if statement.template == "extract":
                relations[statement] = alias(statement, given[statement])
            elif statement.keeping == "table" and statement.template == "stored":
                relations[statement] = alias(statement, engine.upload("audit_numbers", statement.context["columns"]))
            elif statement.keeping == "table":
                depths[statement] += 1
                waves.setdefault(depths[statement], []).append(statement)
        for _, wave in sorted(waves.items()):
            for statement, table in zip(wave, engine.each(engine.store, [relation(statement) for statement in wave])):
                relations[statement] = alias(statement, table)
        fetched = engine.fetch(relation(figures))
    return dict(zip(fetched["test"].tolist(), fetched["figure"].tolist()))
