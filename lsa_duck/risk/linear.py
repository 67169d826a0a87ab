"""The linear predictor. Fitting, the measures, `predict` and the exported query all take it from here."""

from collections.abc import Mapping
from dataclasses import replace

from lsa_duck.engine.arrangement import Predictor
from lsa_duck.engine.base import ByCode, Engine, Relation
from lsa_duck.risk.entries import with_code_sums
from lsa_duck.risk.matrix import ETA_LIMIT
from lsa_duck.risk.table import RiskTable


def with_sums(
    engine: Engine,
    rows: Relation,
    kept: list[str],
    models: dict[str, Predictor],
    tables: Mapping[str, Relation | None] | None = None,
) -> Relation:
    """The `kept` columns, and each model's slopes and constant summed under its name. `tables` are joined by code."""
    return engine.select("risk/linear", rows=rows, kept=kept, models=models, tables=tables or {})


def with_etas(
    table: RiskTable, models: list[Predictor], carried: list[str], numerics: list[str], *, shared: bool = False
) -> Relation:
    """The schema, slot, weight, the `carried` columns, `numerics` as x0, x1, ... and the models as eta_0, eta_1, ..."""
    table, models = with_code_sums(table, models)
    engine, per_step = table.engine, table.engine.shape.joins_per_step
    shares: ByCode = {}
    for m, model in enumerate(models):
        for code, values in model.lookups.items():
            shares.setdefault(code, {})[m] = values
    codes, tables = list(shares), engine.upload_by_code(shares)
    rows, sums = _valued(table, models, list(dict.fromkeys([*carried, *codes])), numerics)
    kept = [*table.schema, "slot", "weight", *carried, *(f"x{j}" for j in range(len(numerics)))]

    # The first step sums the slopes. Each later one adds the shares of a few blocks, by one look-up of each code.
    steps = [[], *(codes[start : start + per_step] for start in range(0, len(codes), per_step))]
    for s, step in enumerate(steps):
        pending = codes[s * per_step :]
        names = [f"eta_{m}" if model.bounded and not pending else f"sum_{s}_{m}" for m, model in enumerate(models)]
        for m in range(len(models) if step else 0):
            looked_up = [engine.macros.at_code(code, m, shares[code][m]) for code in step if m in shares[code]]
            sums[m] = Predictor(None, slopes=dict.fromkeys([f"sum_{s - 1}_{m}", *looked_up], 1.0))
        needed = list(dict.fromkeys([*kept, *pending]))
        rows = with_sums(engine, rows, needed, dict(zip(names, sums)), {code: tables[code] for code in step})

    if unbounded := {m: name for m, name in enumerate(names) if not models[m].bounded}:
        kept += [name for name, model in zip(names, models) if model.bounded]
        rows = engine.select("risk/bounded", rows=rows, kept=kept, sums=unbounded, limit=ETA_LIMIT)
    return replace(rows, shared=shared)


def _valued(
    table: RiskTable, models: list[Predictor], carried: list[str], numerics: list[str]
) -> tuple[Relation, list[Predictor]]:
    """Each numeric expression computed once, and the models' slopes and constants over those columns."""
    engine, sloped = table.engine, [expression for model in models for expression in model.slopes]
    x = {expression: f"x{j}" for j, expression in enumerate(dict.fromkeys([*numerics, *sloped]))}
    columns = {"weight": table.weight} | {name: expression for expression, name in x.items()}
    rows = engine.select("risk/valued", rows=table.rows, kept=[*table.schema, "slot", *carried], columns=columns)
    slopes = [{x[expression]: slope for expression, slope in model.slopes.items()} for model in models]
    used = [x[expression] for expression in dict.fromkeys(sloped)]
    if len(used) >= engine.shape.list_columns and len(sloped) >= engine.shape.list_uses * len(used):
        rows = engine.select("risk/listed", rows=rows, columns=used)
        slopes = [{engine.macros.inner_product(used, "xs", [by_x.get(j, 0.0) for j in used]): 1.0} for by_x in slopes]
    return rows, [Predictor(None, slopes=by_x, constant=model.constant) for by_x, model in zip(slopes, models)]
