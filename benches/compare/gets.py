"""Single gets and puts, which the program in benches/gets times in stores that `hbulk import` has filled."""

import json
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import median

from . import hbulk, report
from .data import Data
from .measure import expect, run, timed

_DAYS = 365
_KINDS = {"hits": "Hits", "misses": "Misses"}
_STATES = {"warm": "warm", "snapshot": "warm, new snapshot", "cold": "cold", "process": "whole process"}
_PUT_THREADS = (1, 32)

_Figures = dict[tuple[str, str, str], float]
"""By kind of get, state of the caches, and `p50`, `p99` or `blocks`. A whole process does not tell its blocks."""


@dataclass(frozen=True)
class _Table:
    """The table `t` of a store, and what it took to fill it."""

    store: Path
    keys: int
    amplification: float | None = None


def compare(binary: Path, data: Data, repeat: int, work: Path) -> str:
    program = hbulk.build("hbulk-gets-bench")
    tables = {}
    for name, bloom in (("1 load of all rows", "row"), ("The same with no Bloom filter", "none")):
        hbulk.checked_import(binary, data.csv, data, work / bloom, "--bloom", bloom)
        tables[name] = _Table(work / bloom, data.keys)
    one_load = list(tables)
    daily_rows = max(2, data.rows // _DAYS)
    first_day = "1 day"
    tables[first_day] = _load_days(binary, work / "day", 1, daily_rows, daily_rows)
    years = {f"{_DAYS} days of new keys": daily_rows, f"{_DAYS} days, half known keys": daily_rows // 2}
    for name, new_keys in years.items():
        print(f"Loading {name}", file=sys.stderr)
        tables[name] = _load_days(binary, work / f"year-{new_keys}", _DAYS, daily_rows, new_keys)

    figures, files = _measure(program, binary, tables, repeat)
    head = ["Gets", "p50, µs", "p99, µs", "Data blocks for each"]
    days = [first_day, *years]
    # The last pair tells what the loads cost from what the table's size does.
    pairs = [*((name, first_day) for name in years), (days[1], one_load[0])]
    return "\n".join(
        [
            report.table(["Table", *head], _get_rows(figures, one_load)),
            report.table([f"{daily_rows:,} rows a day", *head], _get_rows(figures, days)),
            report.table(
                ["Table", "Rows", "Files in each region", "Bytes written for each byte loaded"],
                ([name, f"{tables[name].keys:,}", files[name], f"{tables[name].amplification:.1f}"] for name in days),
            ),
            report.targets(row for slower, faster in pairs for row in _slowdowns(figures, slower, faster)),
            report.table(["Threads", "Durable single puts a second"], _put_rows(program, repeat, work)),
        ]
    )


def _load_days(binary: Path, store: Path, days: int, rows: int, new_keys: int) -> _Table:
    """Each day is an `hbulk import`, with the compactions that follow it."""
    csv, loaded, written = store.with_suffix(".csv"), 0, 0
    for day in range(days):
        first_id = 1_000_000_000 + day * new_keys
        run(binary, "gen", "--rows", rows, "--first-id", first_id, "--seed", day, "--duplicates", 0, "--out", csv)
        sample, summary = timed(*hbulk.import_command(binary, csv, store))
        loaded += json.loads(summary)["bytes"]
        written += sample.written_bytes
    return _Table(store, rows + (days - 1) * new_keys, written / loaded)


def _measure(
    program: Path, binary: Path, tables: dict[str, _Table], repeat: int
) -> tuple[dict[str, _Figures], dict[str, str]]:
    """The medians of interleaved rounds, and the files in each region."""
    rounds: dict[str, list[_Figures]] = {name: [] for name in tables}
    files = {}
    for number, (name, table) in product(range(1, repeat + 1), tables.items()):
        print(f"Round {number} of {repeat}: gets, {name}", file=sys.stderr)
        found = json.loads(run(program, "gets", table.store, binary))
        expect(f"the rows of {name}", found["rows"], table.keys)
        files[name] = ", ".join(map(str, found["files"]))
        cases = [(kind, state, what) for kind, state in product(_KINDS, _STATES) for what in found[kind][state]]
        rounds[name].append({(kind, state, what): found[kind][state][what] for kind, state, what in cases})
    return {name: _medians(runs) for name, runs in rounds.items()}, files


def _medians(runs: list[_Figures]) -> _Figures:
    return {case: median(figures[case] for figures in runs) for case in runs[0]}


def _get_rows(figures: dict[str, _Figures], names: list[str]) -> Iterator[list[str]]:
    for name, kind, state in product(names, _KINDS, _STATES):
        p50, p99, blocks = (figures[name].get((kind, state, what)) for what in ("p50", "p99", "blocks"))
        case = f"{_KINDS[kind]}, {_STATES[state]}"
        yield [name, case, f"{p50:,.1f}", f"{p99:,.1f}", "" if blocks is None else f"{blocks:.2f}"]


def _slowdowns(figures: dict[str, _Figures], slower: str, faster: str) -> Iterator[list[str]]:
    for state, label in _STATES.items():
        ratio = figures[slower]["hits", state, "p50"] / figures[faster]["hits", state, "p50"]
        yield report.judged(f"A hit, {label}: {slower} over {faster}", ratio, "at most", 2)


def _put_rows(program: Path, repeat: int, work: Path) -> Iterator[list[str]]:
    for threads in _PUT_THREADS:
        rates = []
        for _ in range(repeat):
            rates.append(json.loads(run(program, "puts", work / "puts", threads))["per_second"])
            shutil.rmtree(work / "puts")
        yield [str(threads), f"{median(rates):,.0f}"]
