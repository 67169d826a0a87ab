"""What a user should hear about a fit that succeeded."""

from lsa_duck.errors import quoted
from lsa_duck.stored.counts import Flow
from lsa_duck.stored.recipe import UNCOMMON, Recipe

MOST_NAMED = 12


def left_out(flow: Flow | None, recipes: list[Recipe]) -> list[str]:
    """Sentences on the rows and columns that took no part. The last recipe is that of all patients."""
    notes = _of_rows(flow) if flow else []
    *training, final = recipes
    rare = {name for name in final.set_aside if final.reasons.get(name) == UNCOMMON}
    if count := len(rare) + final.rare_codes:
        notes.append(f"Codes set aside as {UNCOMMON}: {count:,}.")
    if others := [name for name in final.set_aside if name not in rare]:
        listed = (f"{name!r} ({final.reasons.get(name, 'too rare')})" for name in others[:MOST_NAMED])
        rest = f" and {len(others) - MOST_NAMED:,} more, which results.json lists" if others[MOST_NAMED:] else ""
        notes.append(f"Set aside, since they cannot be estimated: {', '.join(listed)}{rest}.")
    kept = set(final.names)
    if some := [*{n: None for its in training for n in its.set_aside if n in kept and its.reasons.get(n) != UNCOMMON}]:
        notes.append(f"Set aside in some training folds only: {quoted(some)}.")
    return notes


def _of_rows(flow: Flow) -> list[str]:
    counts = {
        f"of {flow.extract_rows:,} rows were dropped for missing values": flow.dropped_rows,
        "rows of the long table match no patient, and were not used": flow.unmatched_rows,
        "rows were held out, and no fit or choice saw them": flow.held_out_rows,
        "rows start at or after the censoring time, and were not used": flow.late_rows,
    }
    return [f"{count:,} {what}." for what, count in counts.items() if count]
