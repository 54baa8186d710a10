"""Cells as lines of text, in the form that `hbulk scan --format cells` and the judge both print."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby, zip_longest

FAMILY = "d"
TIMESTAMP = 1_767_225_600_000

_UNPRINTABLE = re.compile(rb"[^ -\[\]-~]")


def escape(raw: bytes) -> str:
    """As HBase's `Bytes.toStringBinary`."""
    return _UNPRINTABLE.sub(lambda found: b"\\x%02X" % found[0][0], raw).decode()


def unescape(text: str) -> bytes:
    return text.encode().decode("unicode_escape").encode("latin-1")


def cell(row: bytes, qualifier: bytes, value: bytes, timestamp: int = TIMESTAMP, kind: str = "Put") -> str:
    return f"{escape(row)}\t{FAMILY}:{escape(qualifier)}\t{timestamp}\t{kind}\t{escape(value)}"


def field(cells: Iterable[str], name: str) -> list[str]:
    """One field of each cell."""
    position = ["row", "column", "timestamp", "kind", "value"].index(name)
    return [line.split("\t")[position] for line in cells]


def by_row(cells: Iterable[str]) -> list[tuple[str, list[str]]]:
    return [(row, list(lines)) for row, lines in groupby(cells, lambda line: line.partition("\t")[0])]


def backwards(cells: Iterable[str]) -> list[str]:
    """In the order of a reverse scan."""
    return [line for _, lines in by_row(cells)[::-1] for line in lines]


def without_timestamps(cells: Iterable[str]) -> list[str]:
    return [re.sub(r"\t\d+\t", "\t", line, count=1) for line in cells]


def assert_same(found: Sequence[str], expected: Sequence[str], what: str) -> None:
    """Names the first difference only: pytest's own report takes minutes on lists this long."""
    for number, (one, other) in enumerate(zip_longest(found, expected, fillvalue="nothing")):
        if one != other:
            raise AssertionError(
                f"{what}: {len(found)} cells for {len(expected)}; cell {number} is {one[:300]!r}, not {other[:300]!r}"
            )
