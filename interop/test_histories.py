"""Histories of writes, loads and upkeep read the same in HBase and in hbulk, but for what docs/hbase.md lists."""

import os

import pytest

from harness.cells import field
from harness.differential import Comparer
from harness.histories import history
from harness.steps import FUTURE, Compact, Create, Flush, Load, Scan, Step, Update, Write
from harness.views import NEWEST, RAW, View

FIRST_SEED = int(os.environ.get("HBULK_FIRST_SEED", "0"))
HISTORIES = int(os.environ.get("HBULK_HISTORIES", "20"))
SHRINKING_TRIES = 60


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + HISTORIES))
def test_random_history(comparer: Comparer, seed: int) -> None:
    if difference := comparer.first_difference(history(seed)):
        pytest.fail(f"seed {seed}, shrunk to:\n{comparer.shrink(difference, SHRINKING_TRIES)}", pytrace=False)
    assert comparer.tally["cells"] > 0


def put(qualifier: str, timestamp: int, value: str, row: str = "r") -> Write:
    return Write("Put", row, "f", qualifier, timestamp, value)


def marker(kind: str, qualifier: str, timestamp: int) -> Write:
    return Write(kind, "r", "f", qualifier, timestamp)


ALIKE: dict[str, list[Step]] = {
    "a raw scan shows expired cells": [Create({"f": {"TTL": 60}}), put("q", 100, "expired"), Scan(RAW)],
    "an append drops no version before the flush": [
        Create({"f": {}}),
        put("q", FUTURE, "a"),
        *[Update("r", "f", "q", "+")] * 3,
        Scan(RAW),
    ],
}


@pytest.mark.parametrize("name", ALIKE)
def test_fixed_history(comparer: Comparer, name: str) -> None:
    assert comparer.first_difference(ALIKE[name], within_limits=False) is None
    assert comparer.tally["cells"] > 0


BURIED_MARKER = [put("", 300, "new"), put("", 200, "old"), marker("DeleteFamily", "", 150), put("q", 100, "deleted")]

# Each with the values that HBase reads, and those that hbulk reads.
UNLIKE: dict[str, tuple[list[Step], list[str], list[str]]] = {
    "HBase skips a family marker": (
        [
            Create({"f": {}}),
            Load((*BURIED_MARKER, *(put("q", 1, "x" * 500, row) for row in "astu")), block_size=1024),
            Scan(View(start="r", stop="s")),
        ],
        ["new", "deleted"],
        ["new"],
    ),
    "HBase compacts a family marker away": (
        [
            Create({"f": {"KEEP_DELETED_CELLS": "TRUE"}}),
            Load(tuple(BURIED_MARKER)),
            Compact(major=True),
            Scan(NEWEST),
        ],
        ["new", "deleted"],
        ["new"],
    ),
    "hbulk flushes a region that a loaded file passes over": (
        [
            Create({"f": {}}, ("b", "s")),
            put("q", 100, "old"),
            put("q", 200, "new"),
            Load((put("q", 1, "first", "a"), put("q", 1, "last", "z"))),
            Scan(RAW),
        ],
        ["first", "new", "old", "last"],
        ["first", "new", "last"],
    ),
    "hbulk holds a load back": (
        [
            Create({"f": {}}),
            put("q", 100, "old"),
            Flush(),
            put("q", 200, "newer"),
            Flush(),
            Load((put("q", 300, "loaded"),)),
            Compact(major=False),
            Scan(RAW),
        ],
        ["loaded"],
        ["loaded", "newer", "old"],
    ),
}


@pytest.mark.parametrize("name", UNLIKE)
def test_known_difference(comparer: Comparer, name: str) -> None:
    """The comparison notices each, and the limits on random histories keep them away from it."""
    steps, of_hbase, of_hbulk = UNLIKE[name]
    difference = comparer.first_difference(steps, within_limits=False)
    assert difference
    assert (field(difference.of_hbase, "value"), field(difference.of_hbulk, "value")) == (of_hbase, of_hbulk)
    assert comparer.first_difference(steps) is None
