"""A status with three or more codes must say what they mean."""

from lsa_duck.extract.expressions import requests, to_field
from lsa_duck.extract.roles import is_one_code, uncensored
from lsa_duck.extract.source import Source
from lsa_duck.settings.concerns import OutcomeSettings
from lsa_duck.stored.model import Expression


def status_problems(source: Source, outcome: OutcomeSettings) -> list[str]:
    """Judged on all of follow-up, so that --censor-at changes no verdict."""
    engine, plan, fields = source.extract.engine, source.plan, source.fields
    events = {role: uncensored(plan.roles[role]) for role in ("event", "competing") if role in plan.roles}
    if "competing" not in events and (outcome.competing is not None or not is_one_code(events["event"])):
        return []
    values = {f"value_{i}": value for i, value in enumerate(events.get("competing", [])[1:])}
    columns = {name: to_field(engine, e, "number", fields.by_request).column for name, e in (events | values).items()}
    columns["status"] = fields.by_request[next(requests(events["event"], "number"))].column
    counted = engine.fetch_row(
        "cohort/statuses",
        rows=engine.select("extract/named", rows=fields.rows, columns=columns, numbered=False),
        competing="competing" if values else 0,
        values=list(values),
    )
    name = plan.describe("event")
    if not values and (codes := counted["others"] + bool(counted["events"])) > 2:
        return [
            f"{name} has {codes:,} different values, so say what the others mean. Name those that mark a competing "
            "event, such as death, with --competing V,W. If all of them mark censoring, give --competing none."
        ]
    # New patients may lack a competing event, unless a code is then left unexplained.
    problems = [
        f"--competing names {_spelled(value[-1])!r}, which no row of {name} has. Correct it, or give --competing none."
        for column, value in values.items()
        if not counted[column] and (not plan.scored or counted["others"] > 1)
    ]
    if twice := counted["marked_twice"]:
        problems.append(f"{name} marks both the event and a competing one in {twice:,} rows. Correct --competing.")
    return problems


def _spelled(literal: Expression) -> str:
    return literal[1] if literal[0] == "text" else f"{literal[1]:.15g}"
