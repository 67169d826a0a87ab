"""What a user should hear about a fit that succeeded."""

from lsa_duck.errors import quoted
from lsa_duck.stored.counts import Flow
from lsa_duck.stored.recipe import Recipe


def left_out(flow: Flow, recipes: list[Recipe]) -> list[str]:
    """Sentences on the rows and columns that took no part. The last recipe is that of all patients."""
    notes = []
    if flow.dropped_rows:
        notes.append(f"{flow.dropped_rows:,} of {flow.extract_rows:,} rows were dropped for missing values.")
    if flow.unmatched_rows:
        notes.append(f"{flow.unmatched_rows:,} rows of the long table match no patient, and were not used.")
    *training, final = recipes
    if final.set_aside:
        listed = (f"{name!r} ({final.reasons.get(name, 'too rare')})" for name in final.set_aside)
        notes.append(f"Set aside, since they cannot be estimated: {', '.join(listed)}.")
    if some := [*{name: None for recipe in training for name in recipe.set_aside if name not in final.set_aside}]:
        notes.append(f"Set aside in some training folds only: {quoted(some)}.")
    return notes
