"""The benchmark's cohorts, made once in its working folder."""

import sqlite3
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import duckdb


@dataclass(frozen=True)
class Cohort:
    work: Path
    shape: str = "claims"
    patients: int = 1_200_000
    width: int = 100
    seed: int = 1
    hazard: float = 1
    untied: bool = False

    def __str__(self):
        return f"{self.shape} {self.patients:,} × {self.width}"

    def path(self, suffix):
        return self.work / f"{self.shape}_{self.patients}_{self.width}_{self.seed}{suffix}"

    @property
    def parquet(self):
        if not (path := self.path(".parquet")).exists():
            options = [f"--{name}={getattr(self, name)}" for name in ("shape", "patients", "width", "seed", "hazard")]
            options += ["--untied"] * self.untied
            subprocess.run([sys.executable, Path(__file__).with_name("make_cohort.py"), path, *options], check=True)
        return path

    @property
    def candidates(self):
        return duckdb.read_parquet(str(self.parquet)).columns[3:]

    def derived(self, suffix, select="*", rest=""):
        """The cohort, or a select from it, as .csv, .csv.gz, .parquet, .duckdb, .sqlite or .xpt."""
        if not (path := self.path(suffix)).exists():
            query = f"select {select} from '{self.parquet}' {rest}"
            with duckdb.connect(path if suffix == ".duckdb" else ":memory:") as connection:
                if suffix == ".xpt":
                    import pyreadstat

                    pyreadstat.write_xport(connection.sql(query).df().astype(float), path, file_format_version=8)
                elif suffix == ".sqlite":
                    connection.sql(query).df().to_sql("cohort", sqlite3.connect(path), index=False)
                else:
                    connection.execute(
                        f"create table cohort as {query}" if suffix == ".duckdb" else f"copy ({query}) to '{path}'"
                    )
        return path

    def messy(self, columns=10, levels=50):
        """With a tenth of some columns missing, and a factor."""
        holes = ", ".join(
            f"case when hash(patient_id, '{c}') % 10 > 0 then {c} end as {c}" for c in self.candidates[:columns]
        )
        return self.derived("_messy.parquet", f"* replace ({holes}), 'r' || hash(patient_id) % {levels} as region")

    def coded(self, levels=2000):
        """The outcome and a factor, whose lower levels have more events."""
        code = f"'c' || cast({levels} * pow(hash(patient_id) % 100003 / 100003, 1 + 0.2 * event) - 0.5 as integer)"
        return self.derived("_coded.parquet", f"patient_id, time, event, {code} as code")

    def with_sites(self, sites=50):
        return self.derived("_sites.parquet", f"*, 's' || hash(patient_id) % {sites} as site")

    def competing(self):
        """A tenth of those without the event die first, the older ones more often. Their status is 2."""
        dies = "event = 0 and hash(patient_id) % 580 < age"
        return self.derived("_competing.parquet", f"* replace (case when {dies} then 2 else event end as event)")

    def weighted(self):
        return self.derived("_weighted.parquet", "*, 0.5 + hash(patient_id) % 1000 / 500 as weight")

    def survey(self, sites=50):
        """With weights and sites."""
        added = f"0.5 + hash(patient_id) % 1000 / 500 as weight, 's' || hash(patient_id, 1) % {sites} as site"
        return self.derived("_survey.parquet", f"*, {added}")

    def late_entry(self):
        """A third of the patients come under observation part of the way through their follow-up."""
        return self.derived("_late.parquet", "*, floor(time * greatest(0, hash(patient_id) % 30 / 10 - 2)) as entry")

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
