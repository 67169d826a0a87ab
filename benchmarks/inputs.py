"""The benchmark's cohorts, made once in its working folder."""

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

    def __str__(self):
        return f"{self.shape} {self.patients:,} × {self.width}"

    def path(self, suffix):
        return self.work / f"{self.shape}_{self.patients}_{self.width}_{self.seed}{suffix}"

    @property
    def parquet(self):
        if not (path := self.path(".parquet")).exists():
            options = [f"--{name}={getattr(self, name)}" for name in ("shape", "patients", "width", "seed")]
            subprocess.run([sys.executable, Path(__file__).with_name("make_cohort.py"), path, *options], check=True)
        return path

    @property
    def candidates(self):
        return duckdb.read_parquet(str(self.parquet)).columns[3:]

    def derived(self, suffix, select="*"):
        """The cohort, or a select from it, as .csv, .parquet, .duckdb or .xpt."""
        if not (path := self.path(suffix)).exists():
            query = f"select {select} from '{self.parquet}'"
            with duckdb.connect(path if suffix == ".duckdb" else ":memory:") as connection:
                if suffix == ".xpt":
                    import pyreadstat

                    pyreadstat.write_xport(connection.sql(query).df().astype(float), path, file_format_version=8)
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

    def blocks(self):
        groups = {name: [c for c in self.candidates if c.startswith(name)] for name in ("dx_", "rx_")}
        return {"numbers": [c for c in self.candidates if not c.startswith(tuple(groups))]} | groups

    def priority_study(self):
        tables = "".join(
            f'[[blocks]]\nname = "{name}"\ncolumns = {columns}\n' for name, columns in self.blocks().items()
        )
        (path := self.path("_priority.toml")).write_text(f'method = "priority"\n{tables}')
        return path
