"""The shape of query that each engine runs well. Every figure was measured, and none changes a result."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Shape:
    lanes: int  # jobs at a time, so that one is planned or solved while another scans
    rows_per_core: int  # a smaller table is scanned by one core, so its models are shared out among the lanes
    shares_patient_rows: bool  # whether one scan can feed them to several readers
    spare_bytes: int  # for patient rows that a query would otherwise compute a second time

    # Linear predictors
    in_layers: bool  # whether the models of one scan each have rows of their own, and not columns
    models_per_scan: int
    few_rows: int  # so few that planning costs more than scanning,
    layers_of_few_rows: int  # and this many models go into one scan, as layers
    joins_per_step: int  # a join costs more for every column that it carries, so look-ups are added up after so many
    list_columns: int  # slopes go in as one inner product from this many numeric columns,
    list_uses: int  # if this many models use each on average

    # Cross-products
    tile: int  # numeric columns a side, so that a scan stays in the processor's cache
    array_rows: int  # enough to repay setting up an array for each pair of blocks
    sums_per_query: int
    cells_per_query: int
    sums_by_time: int  # in one scan; a power of two would make them collide in the cache
    longest_list: int  # of risk-set means, as one value

    # Measures
    ranks_in_frames: bool  # whether `rank` can order a window's frame by a second column
    rankings_per_query: int
    ranked_rows: int  # over all the models of one query, whose rankings are held in memory
    scores_per_query: int  # models × horizons


_DUCKDB = Shape(
    lanes=2,
    rows_per_core=160_000,
    shares_patient_rows=True,
    spare_bytes=1_200_000_000,
    in_layers=False,
    models_per_scan=13,  # beyond about this many, their columns leave the processor's cache
    few_rows=4_000,
    layers_of_few_rows=128,
    joins_per_step=4,
    list_columns=8,
    list_uses=5,
    tile=10,
    array_rows=50_000,
    sums_per_query=1_500,
    cells_per_query=4_000_000,
    sums_by_time=50,
    longest_list=20_000,
    ranks_in_frames=True,
    rankings_per_query=10,
    ranked_rows=2_500_000,
    scores_per_query=100,
)
# Each query costs Spark much to plan and compile, so it takes fewer and larger ones.
_SPARK = replace(
    _DUCKDB,
    lanes=3,
    rows_per_core=0,
    shares_patient_rows=False,
    spare_bytes=0,
    in_layers=True,
    models_per_scan=51,
    few_rows=0,
    sums_per_query=3_000,
    ranks_in_frames=False,
    rankings_per_query=20,
    ranked_rows=5_000_000,
    scores_per_query=200,
)
SHAPES = {"duckdb": _DUCKDB, "spark": _SPARK}
