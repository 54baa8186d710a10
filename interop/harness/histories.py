"""Random histories. Rows, columns and timestamps come from small sets, so that cells tie and markers hit."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import TypeVar

from .hbase import BLOOMS, ENCODINGS, Format
from .steps import (
    FAMILY_MARKERS,
    FUTURE,
    ONE_BLOCK,
    Alter,
    Attributes,
    Compact,
    Count,
    Create,
    DeleteRow,
    DropFamily,
    Flush,
    Get,
    Load,
    Merge,
    Reopen,
    Scan,
    Split,
    Step,
    Truncate,
    Update,
    Write,
)
from .views import ALL_VERSIONS, EVERY_VERSION, LATEST, NEWEST, RAW, View

_ROWS = ["a", "b", "b\\x00", "c", "m", "\\x80", "\\xFF"]
_FAMILIES = ["f", "g", "h"]
_QUALIFIERS = ["", "p", "q", "q\\x00", "\\xFE"]
# The short TTL leaves only the future ones alive. The long one ends only those of 1970.
_TIMESTAMPS = [0, 100, 101, 200, 1_700_000_000_000, 1_700_000_000_001, FUTURE, FUTURE + 1, FUTURE + 2, FUTURE + 3]
_CODECS = ["none", "snappy", "lz4", "gz", "zstd"]
_MARKERS = ["Delete", "DeleteColumn", *FAMILY_MARKERS]
_ATTRIBUTES: dict[str, Sequence[object]] = {
    "TTL": [604_800, 1_500_000_000, 2**31 - 1],
    "KEEP_DELETED_CELLS": ["FALSE", "TRUE", "TTL"],
    "BLOOMFILTER": [bloom.upper() for bloom in BLOOMS],
    "COMPRESSION": [codec.upper() for codec in _CODECS],
    "DATA_BLOCK_ENCODING": [encoding.upper() for encoding in ENCODINGS],
    "BLOCKSIZE": [1024, ONE_BLOCK],
}
_OPERANDS: list[int | str] = [1, -300, 2**40, "+"]
_CHANGES = 120

T = TypeVar("T")


def history(seed: int) -> list[Step]:
    """Some steps may not fit the table as it is by then: `Limits` leaves those out."""
    return list(_Author(seed).steps())


class _Author:
    """Each history does without some features, which lets it go deeper into the others."""

    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.rows = self.some(_ROWS, 2, 6)
        self.families = self.some(_FAMILIES, 1, 3)
        self.qualifiers = self.some(_QUALIFIERS, 1, 4)
        self.timestamps = self.some(_TIMESTAMPS, 3, 8)
        self.markers = self.some(_MARKERS, 1, 4)
        self.attribute_names = self.some(list(_ATTRIBUTES), 2, 6)
        self.values = itertools.count()

    def some(self, choices: Sequence[T], least: int, most: int) -> list[T]:
        return self.random.sample(choices, self.random.randint(least, min(most, len(choices))))

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def steps(self) -> Iterator[Step]:
        choice = self.random.choice
        yield Create({family: self.attributes() for family in self.families}, tuple(self.some(_ROWS, 0, 2)))
        makers: list[tuple[float, Callable[[], Step]]] = [
            (70, self.write),
            (choice([0, 2]), lambda: DeleteRow(choice(self.rows), choice(self.timestamps))),
            (choice([0, 5]) * ("Delete" in self.markers), lambda: Write("Delete", *self.column())),
            (choice([0, 10]), lambda: Update(*self.column(), choice(_OPERANDS))),
            (choice([0, 2, 6]), self.load),
            (choice([3, 10]), Flush),
            (3, lambda: Compact(major=False)),
            (choice([0.5, 3]), lambda: Compact(major=True, family=choice(["", "", "", *self.families]))),
            (choice([0, 3]), lambda: Alter(choice(self.families), self.attributes())),
            (0.3, lambda: DropFamily(choice(self.families))),
            (choice([0, 1.5]), lambda: Split(choice(_ROWS))),
            (choice([0, 3]), lambda: Merge(choice(_ROWS))),
            (0.3, Reopen),
            (0.2, lambda: Truncate(self.chance(0.5))),
        ]
        weights, makes = zip(*makers, strict=True)
        for make in self.random.choices(makes, weights, k=_CHANGES):
            step = make()
            yield step
            if not isinstance(step, Write | DeleteRow | Update) or self.chance(0.1):
                yield from [Scan(RAW), Scan(EVERY_VERSION), self.read(), self.read(), self.read()]
        yield from map(Scan, [RAW, EVERY_VERSION, NEWEST])
        yield Count()

    def column(self) -> tuple[str, str, str]:
        choice = self.random.choice
        return choice(self.rows), choice(self.families), choice(self.qualifiers)

    def write(self) -> Write:
        (row, family, qualifier), timestamp = self.column(), self.random.choice(self.timestamps)
        if self.chance(0.2):
            kind = self.random.choice(self.markers)
            return Write(kind, row, family, "" if kind in FAMILY_MARKERS else qualifier, timestamp)
        # Eight bytes can be incremented, and long values fill blocks.
        value = f"v{next(self.values):07}" * self.random.choices([1, 0, 50], [16, 1, 3])[0]
        return Write("Put", row, family, qualifier, timestamp, value)

    def load(self) -> Load:
        choice = self.random.choice
        by_key = {replace(cell, value=""): cell for cell in (self.write() for _ in range(choice([1, 4, 20])))}
        form = Format(choice(_CODECS), "hbase", choice(ENCODINGS), choice(BLOOMS))
        block_size = choice([64, ONE_BLOCK]) if "BLOCKSIZE" in self.attribute_names else ONE_BLOCK
        return Load(tuple(by_key.values()), choice([1, 1, 2]), form, block_size)

    def attributes(self) -> Attributes:
        choice = self.random.choice
        chosen = {name: choice(_ATTRIBUTES[name]) for name in self.attribute_names if self.chance(0.6)}
        versions = choice([1, 2, 3, 100])
        return chosen | {"VERSIONS": versions, "MIN_VERSIONS": min(choice([0, 0, 1, 2]), versions)}

    def read(self) -> Step:
        if self.chance(0.05):
            return Count()
        choice = self.random.choice
        view = View(versions=choice([1, 2, ALL_VERSIONS]), raw=self.chance(0.15))
        if self.chance(0.5):
            since, until = sorted(self.random.sample(sorted({0, *self.timestamps, FUTURE + 4, LATEST}), 2))
            view = replace(view, since=since, until=until)
        if self.chance(0.5):
            # HBase refuses a qualifier in a raw read.
            named = [] if view.raw else [f"{family}:{name}" for family in self.families for name in _QUALIFIERS]
            whole = self.some(self.families, int(view.raw), 1)
            named = [column for column in self.some(named, 1, 5) if column[0] not in whole] if named else []
            view = replace(view, columns=(*whole, *named))
        if not view.raw and self.chance(0.35):
            return Get(choice(self.rows), view)
        reverse = self.chance(0.4)
        low, high = (_ROWS[place] if self.chance(0.4) else "" for place in sorted(self.some(range(len(_ROWS)), 2, 2)))
        return Scan(replace(view, reverse=reverse, start=high if reverse else low, stop=low if reverse else high))
