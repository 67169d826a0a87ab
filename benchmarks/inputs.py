"""The benchmark's cohorts. Each file is made once in the working folder, when a command first names it."""

import multiprocessing
import sqlite3
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from jobs import HERE
from make_cohort import names_of

_MAKERS = {}


def on_demand(path, make):
    _MAKERS[path] = make
    return path


def prepare(command):
    """Make what the command names, in another process: this one's peak memory would count towards its children's."""
    for path, make in _MAKERS.items():
        if any(str(path) in str(argument) for argument in command) and not path.exists():
            maker = multiprocessing.get_context("fork").Process(target=make)
            maker.start()
            maker.join()
            if maker.exitcode:
                sys.exit(f"{path} could not be made.")


def written_by(path, *command):
    def make():
        prepare([str(argument).replace(str(path), "") for argument in command])
        subprocess.run(list(map(str, command)), check=True)

    return on_demand(path, make)


@dataclass(frozen=True)
class Delivery:
    work: Path
    patients: int
    codes: int
    seed: int
    raw: bool

    @classmethod
    def parse(cls, work, text):
        patients, codes, seed, *rest = text.split(",")
        return cls(work, int(patients), int(codes), int(seed), "raw" in rest)

    def __str__(self):
        return f"{'raw ' * self.raw}codes {self.patients:,} × {self.codes:,}"

    @property
    def folder(self):
        path = self.work / f"{'raw' if self.raw else 'tidy'}_{self.patients}_{self.codes}_{self.seed}_codes"
        options = [f"--{name}={getattr(self, name)}" for name in ("patients", "codes", "seed")] + ["--raw"] * self.raw
        return written_by(path, sys.executable, HERE / "make_codes.py", path, *options)


@dataclass(frozen=True)
class Cohort:
    work: Path
    shape: str = "claims"
    patients: int = 1_200_000
    width: int = 100
    seed: int = 1
    hazard: float = 1
    untied: bool = False

    @classmethod
    def parse(cls, work, text):
        shape, patients, width, seed, *rest = text.split(",")
        hazard = next((float(word) for word in rest if word != "untied"), 1)
        return cls(work, shape, int(patients), int(width), int(seed), hazard, "untied" in rest)

    def __str__(self):
        return f"{self.shape} {self.patients:,} × {self.width}{', untied' * self.untied}"

    def path(self, suffix):
        unusual = f"_h{self.hazard:g}".replace(".", "_") * (self.hazard != 1) + "_untied" * self.untied
        return self.work / f"{self.shape}_{self.patients}_{self.width}_{self.seed}{unusual}{suffix}"

    @property
    def parquet(self):
        options = [f"--{name}={getattr(self, name)}" for name in ("shape", "patients", "width", "seed", "hazard")]
        path = self.path(".parquet")
        return written_by(path, sys.executable, HERE / "make_cohort.py", path, *options, *["--untied"] * self.untied)

    @property
    def candidates(self):
        return names_of(self.shape, self.width)

    @property
    def levels(self):
        """As many levels of a factor, or strata, as a cohort of this size might have."""
        return max(3, round(self.patients**0.5 / 10))

    def derived(self, suffix, select="*", rest=""):
        """The cohort, or a select from it, as .csv, .csv.gz, .parquet, .duckdb, .sqlite, .xpt or .sas7bdat."""
        path, query = self.path(suffix), f"select {select} from '{self.parquet}' {rest}"

        def make():
            import duckdb
            import pyreadstat

            prepare([query])
            with duckdb.connect(path if suffix == ".duckdb" else ":memory:") as connection:
                if suffix == ".xpt":
                    pyreadstat.write_xport(connection.sql(query).df().astype(float), path, file_format_version=8)
                elif suffix == ".sas7bdat":
                    pyreadstat.write_sas7bdat(connection.sql(query).df().astype(float), path)
                elif suffix == ".sqlite":
                    connection.sql(query).df().to_sql("cohort", sqlite3.connect(path), index=False)
                else:
                    connection.execute(
                        f"create table cohort as {query}" if suffix == ".duckdb" else f"copy ({query}) to '{path}'"
                    )

        return on_demand(path, make)

    def messy(self, columns=10, levels=50):
        """With a tenth of some columns missing, and a factor."""
        holes = ", ".join(
            f"case when hash(patient_id, '{c}') % 10 > 0 then {c} end as {c}" for c in self.candidates[:columns]
        )
        return self.derived(
            f"_messy{levels}.parquet", f"* replace ({holes}), 'r' || hash(patient_id) % {levels} as region"
        )

    def coded(self, levels=2000):
        """The outcome and a factor, whose lower levels have more events."""
        code = f"'c' || cast({levels} * pow(hash(patient_id) % 100003 / 100003, 1 + 0.2 * event) - 0.5 as integer)"
        return self.derived(f"_coded{levels}.parquet", f"patient_id, time, event, {code} as code")

    def with_sites(self, sites=50):
        return self.derived(f"_sites{sites}.parquet", f"*, 's' || hash(patient_id) % {sites} as site")

    def competing(self):
        """A tenth of those without the event die first, the older ones more often. Their status is 2."""
        dies = f"event = 0 and hash(patient_id) % 580 < {'58 + 15 * x_000' if self.shape == 'dense' else 'age'}"
        return self.derived("_competing.parquet", f"* replace (case when {dies} then 2 else event end as event)")

    def weighted(self):
        return self.derived("_weighted.parquet", "*, 0.5 + hash(patient_id) % 1000 / 500 as weight")

    def survey(self, sites=50):
        """With weights and sites."""
        added = f"0.5 + hash(patient_id) % 1000 / 500 as weight, 's' || hash(patient_id, 1) % {sites} as site"
        return self.derived(f"_survey{sites}.parquet", f"*, {added}")

    def late_entry(self):
        """A third of the patients come under observation part of the way through their follow-up."""
        return self.derived("_late.parquet", "*, floor(time * greatest(0, hash(patient_id) % 30 / 10 - 2)) as entry")

    def households(self):
        return self.derived("_households.parquet", f"*, hash(patient_id) % {self.patients // 2} as household")

    def by_year(self):
        return self.derived("_years.parquet", "*, cast(2016 + hash(patient_id) % 5 as integer) as index_year")

    def untidy(self):
        """A few patients have no follow-up, one column is constant and another is a copy."""
        time = "case when hash(patient_id) % 100 > 0 then time end as time"
        return self.derived("_untidy.parquet", f"* replace ({time}), 1 as enrolled, {self.candidates[-1]} as copied")

    def long_tables(self):
        """The outcome, and the candidates' values that are not 0 as (person, covariate, value) rows."""
        columns = ", ".join(self.candidates)
        rest = f"unpivot (value for name in ({columns})) where value <> 0"
        covariates = self.derived("_long.parquet", "patient_id as rowId, name as covariateId, value", rest)
        return self.derived("_people.parquet", "patient_id, time, event"), covariates

    def blocks(self):
        groups = {name: [c for c in self.candidates if c.startswith(name)] for name in ("dx_", "rx_")}
        return {"numbers": [c for c in self.candidates if not c.startswith(tuple(groups))]} | groups

    def priority_study(self):
        tables = "".join(
            f'[[blocks]]\nname = "{name}"\ncolumns = {columns}\n' for name, columns in self.blocks().items()
        )
        (path := self.path("_priority.toml")).write_text(f'method = "priority"\n{tables}')
        return path
