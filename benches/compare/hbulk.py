"""hbulk's own cases."""

import json
import os
import subprocess
from pathlib import Path

from . import PROJECT
from .data import ID, Data
from .lines import Line
from .measure import BenchError, Case, Sample, run, timed, warm

BOUNDED = ("--memory", "128MiB")
SORT_BUDGETS = [(8192, Line.HBULK_SORT, Line.EXTSORT), (128, Line.BOUNDED_SORT, Line.BOUNDED_EXTSORT)]


def binary() -> Path:
    """The one that HBULK names, or else a fresh release build."""
    if named := os.environ.get("HBULK"):
        return Path(named).resolve()
    build = ["cargo", "build", "--release", "--package", "hbulk", "--message-format", "json-render-diagnostics"]
    built = subprocess.run(build, cwd=PROJECT, stdout=subprocess.PIPE, text=True, check=False)
    if built.returncode != 0:
        raise BenchError("hbulk did not build")
    return next(Path(path) for line in built.stdout.splitlines() if (path := json.loads(line).get("executable")))


def importing(line: Line, hbulk: Path, source: Path, data: Data, *flags: str) -> Case:
    """The whole process, through the synced commit into a new store."""

    def case(folder: Path) -> dict[Line, Sample]:
        store = folder / "store"
        key = f"hash({ID}, 8) + {ID}"
        warm(source)
        sample, summary = timed(
            hbulk, "import", source, "--table", "t", "--key", key, "--store", store, "--json", *flags
        )
        found = json.loads(summary) | {"count": int(run(hbulk, "count", "t", "--store", store))}
        right = {"read": data.rows, "loaded": data.keys, "duplicates": data.rows - data.keys, "count": data.keys}
        for name, count in (right | {"skipped": 0, "rejected": 0}).items():
            if found[name] != count:
                raise BenchError(f"{line.value}: `{name}` is {found[name]}, not {count}")
        return {line: sample.with_output(store)}

    return case


def sorting(data: Data) -> Case:
    """The program in benches/sort times both sorters itself."""
    package = ("--release", "--package", "hbulk-sort-bench")
    run("cargo", "build", *package, cwd=PROJECT)

    def case(_: Path) -> dict[Line, Sample]:
        samples: dict[Line, Sample] = {}
        for mib, ours, theirs in SORT_BUDGETS:
            seconds = json.loads(run("cargo", "run", *package, "--", data.csv, mib, cwd=PROJECT))
            samples |= {ours: Sample(seconds["hbulk"]), theirs: Sample(seconds["extsort"])}
        return samples

    return case
