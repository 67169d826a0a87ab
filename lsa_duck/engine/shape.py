"""The shape of query that each engine runs well. None of these figures changes a result."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Shape:
    """The defaults are DuckDB's."""

    lanes: int = 2  # jobs at a time, so that one is planned or solved while another scans
    rows_per_core: int = 160_000  # a smaller table is scanned by one core, so its models are shared among the lanes
    shares_patient_rows: bool = True  # whether one scan can feed them to several readers
    spare_bytes: int = 1_200_000_000  # for patient rows that a query would otherwise compute a second time

    # Linear predictors
    in_layers: bool = False  # whether the models of one scan always have rows of their own, and not columns
    models_per_scan: int = 13  # beyond about this many, their columns leave the processor's cache
    few_rows: int = 4_000  # so few that planning costs more than scanning,
    layers_of_few_rows: int = 128  # and this many models go into one scan, as layers
    joins_per_step: int = 4  # a join costs more for each column that it carries, so look-ups are added up in steps
    list_columns: int = 8  # slopes go in as one inner product from this many numeric columns,
    list_uses: int = 5  # if this many models use each on average

    # Cross-products
    tile: int = 10  # numeric columns a side, so that a scan stays in the processor's cache
    array_rows: int = 50_000  # enough to repay setting up an array for each pair of blocks
    sums_per_query: int = 1_500
    cells_per_query: int = 4_000_000
    sums_by_time: int = 50  # in one scan; a power of two would make them collide in the cache
    many_slots: int = 20_000  # beyond which those sums are kept in a hash table, and not an array
    longest_list: int = 120_000  # of risk-set means, as one value that stays in the processor's cache,
    listed_values: int = 20_000_000  # and the most in all such lists together

    # Measures
    ranks_in_frames: bool = True  # whether `rank` can order a window's frame by a second column
    rankings_per_query: int = 10
    ranked_rows: int = 2_500_000  # over all the models of one query, whose rankings are held in memory
    scores_per_query: int = 100  # models × horizons


SHAPES = {
    "duckdb": Shape(),
    # Each query costs Spark much to plan and compile, so it takes fewer and larger ones.
    "spark": Shape(
        lanes=3,
        rows_per_core=0,
        shares_patient_rows=False,
        spare_bytes=0,
        in_layers=True,
        models_per_scan=51,
        few_rows=0,
        sums_per_query=3_000,
        longest_list=20_000,
        ranks_in_frames=False,
        rankings_per_query=20,
        ranked_rows=5_000_000,
        scores_per_query=200,
    ),
}
