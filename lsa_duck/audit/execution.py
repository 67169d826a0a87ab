"""Running the audit's statements on the engine that holds the extract."""

from lsa_duck.audit.rendering import Renderer
from lsa_duck.audit.script import Statement, in_order
from lsa_duck.engine.base import Engine, Relation


class Execution:
    """The tables that have been made so far, which the caller's `scope` keeps. `given` has what the audit reads."""

    def __init__(self, engine: Engine, given: dict[Statement, Relation]) -> None:
        self.engine, self._renderer = engine, Renderer(engine.dialect, engine.name("audit") + "_")
        self._relations = {statement: self._alias(statement, rows) for statement, rows in given.items()}

    def make(self, wanted: list[Statement]) -> None:
        """Store these tables and those that they read. Tables that do not read each other are made side by side."""
        depths: dict[Statement, int] = {}
        waves: dict[int, list[Statement]] = {}
        for statement in in_order(*wanted):
            depths[statement] = max((depths[needed] for needed in statement.inputs), default=0)
            if statement.keeping != "table" or statement in self._relations:
                continue
            if statement.template == "stored":
                numbers = self.engine.upload("audit_numbers", statement.context["columns"])
                self._relations[statement] = self._alias(statement, numbers)
            else:
                depths[statement] += 1
                waves.setdefault(depths[statement], []).append(statement)
        for _, wave in sorted(waves.items()):
            for statement, table in zip(wave, self._store_each([self._relation(statement) for statement in wave])):
                self._relations[statement] = self._alias(statement, table)

    def figures(self, figures: Statement) -> dict[int, float]:
        """Each test's figure."""
        self.make(figures.inputs)
        fetched = self.engine.fetch(self._relation(figures))
        return dict(zip(fetched["test"].tolist(), fetched["figure"].tolist()))

    def _alias(self, statement: Statement, rows: Relation) -> Relation:
        return Relation(self._renderer.name(statement), f"select * from {rows}", (rows,))

    def _relation(self, statement: Statement) -> Relation:
        if statement not in self._relations:
            inputs = tuple(map(self._relation, statement.inputs))
            name, sql = self._renderer.name(statement), self._renderer.sql(statement)
            self._relations[statement] = Relation(name, sql, inputs, statement.keeping == "shared")
        return self._relations[statement]

    def _store_each(self, relations: list[Relation]) -> list[Relation]:
        engine = self.engine
        if len(relations) < 2 or engine.shape.lanes == 1 or engine.in_lane:
            return [engine.store(relation) for relation in relations]
        # A lane's tables would outlive this thread's scope, so it takes charge of them.
        return [engine.drop_with_scope(table.name) for table in engine.each(engine.store, relations)]
