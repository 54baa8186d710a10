"""The generated input, in the forms that the tools take."""

import sys
from dataclasses import dataclass
from pathlib import Path

from .measure import run

ID = "call_id"

_SQL = """
import duckdb, sys
duckdb.sql("set enable_progress_bar = false")
if (result := duckdb.sql(sys.argv[1])) is not None:
    print(*result.fetchall()[0])
"""


def duckdb_command(statement: str) -> list[str]:
    return [sys.executable, "-c", _SQL, statement]


def sql(statement: str) -> str:
    return run(*duckdb_command(statement))


def quoted(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


@dataclass(frozen=True)
class Data:
    csv: Path
    rows: int
    keys: int
    """Distinct ids, as DuckDB counts them."""

    @classmethod
    def generate(cls, hbulk: Path, rows: int, folder: Path) -> "Data":
        csv = folder / f"calls-{rows}.csv"
        run(hbulk, "gen", "--rows", rows, "--out", csv)
        return cls(csv, rows, int(sql(f"select count(distinct {ID}) from {quoted(csv)}")))

    def columns(self) -> list[str]:
        with self.csv.open(encoding="utf-8") as lines:
            return lines.readline().strip().split(",")

    def write_parquet(self) -> Path:
        """With the types that DuckDB infers, and its default row groups and compression."""
        parquet = self.csv.with_suffix(".parquet")
        sql(f"copy (from {quoted(self.csv)}) to {quoted(parquet)}")
        return parquet

    def write_keyed_tsv(self) -> Path:
        """ImportTsv can neither make a key nor skip a header, so it is handed both for free."""
        tsv = self.csv.with_suffix(".tsv")
        rows = f"select md5({ID})[:8] || {ID}, * from read_csv({quoted(self.csv)}, all_varchar = true)"
        sql(f"copy ({rows}) to {quoted(tsv)} (delimiter '\t', header false)")
        return tsv
