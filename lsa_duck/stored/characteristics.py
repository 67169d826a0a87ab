"""Who is in a sample: the figures of a paper's first table. They are unweighted, and not yet cleared for release."""

from msgspec import Struct


class Distribution(Struct, omit_defaults=True):
    """One variable over the sample's rows: a number's summaries, or the counts of a flag or a factor."""

    name: str
    missing: int
    mean: float | None = None
    sd: float | None = None
    quartiles: list[float] | None = None  # the lower, the median and the upper
    levels: dict[str, int] | None = None  # a flag has "1" alone
    other: int = 0  # the rows of levels too rare to be named
    contributors: float | None = None  # in effect, how many rows make up the SD: (Σd²)² / Σd⁴


class Characteristics(Struct):
    patients: int
    rows: int
    events: int
    competing: int
    person_time: float
    median_follow_up: float | None  # by reverse Kaplan–Meier; None if that curve stays above a half
    variables: list[Distribution]
    beyond_median: int = 0  # the patients still followed at the median follow-up
