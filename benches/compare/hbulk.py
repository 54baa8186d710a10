"""hbulk's own cases."""

import json
import os
import subprocess
from pathlib import Path

from . import PROJECT
from .data import ID, Data
from .lines import Line
from .measure import BenchError, Case, Sample, expect, run, timed, warm

BOUNDED = ("--memory", "128MiB")
SORT_BUDGETS = [(8192, Line.HBULK_SORT, Line.EXTSORT), (128, Line.BOUNDED_SORT, Line.BOUNDED_EXTSORT)]


def binary() -> Path:
    """The one that HBULK names, or else a fresh release build."""
    return Path(named).resolve() if (named := os.environ.get("HBULK")) else build("hbulk")


def build(package: str) -> Path:
    """With hbulk beside it, so that their dependencies have the same features and are built once."""
    packages = ["--package", "hbulk", "--package", package]
    command = ["cargo", "build", "--release", *packages, "--message-format", "json-render-diagnostics"]
    built = subprocess.run(command, cwd=PROJECT, stdout=subprocess.PIPE, text=True, check=False)
    if built.returncode != 0:
        raise BenchError(f"{package} did not build")
    programs = (Path(path) for line in built.stdout.splitlines() if (path := json.loads(line).get("executable")))
    return next(program for program in programs if program.name == package)


def import_command(hbulk: Path, source: Path, store: Path) -> list[object]:
    return [hbulk, "import", source, "--table", "t", "--key", f"hash({ID}, 8) + {ID}", "--store", store, "--json"]


def checked_import(hbulk: Path, source: Path, data: Data, store: Path, *flags: str) -> Sample:
    """The whole process, through the synced commit into a new store."""
    warm(source)
    sample, summary = timed(*import_command(hbulk, source, store), *flags)
    found = json.loads(summary) | {"count": int(run(hbulk, "count", "t", "--store", store))}
    right = {"read": data.rows, "loaded": data.keys, "duplicates": data.rows - data.keys, "count": data.keys}
    for name, count in (right | {"skipped": 0, "rejected": 0}).items():
        expect(f"`{name}` of the import of {' '.join([source.name, *flags])}", found[name], count)
    return sample.with_output(store)


def importing(line: Line, hbulk: Path, source: Path, data: Data, *flags: str) -> Case:
    return lambda folder: {line: checked_import(hbulk, source, data, folder / "store", *flags)}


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
