"""Keeps a history to steps that fit the table, and away from the differences that docs/hbase.md lists.

This is decided as the history is played, so any part of a history is a history too, and a failing one can be shrunk.
"""

from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, permutations, starmap

from .cells import unescape
from .hbase import Table
from .steps import (
    FAMILY_MARKERS,
    FUTURE,
    ONE_BLOCK,
    VERSION_MARKERS,
    Alter,
    Attributes,
    Compact,
    Create,
    DeleteRow,
    DropFamily,
    Flush,
    Get,
    Load,
    Merge,
    Scan,
    Split,
    Step,
    Truncate,
    Update,
    Write,
)
from .views import ALL_VERSIONS, EVERY_VERSION, LATEST, NEWEST

_NEXT_KIND = dict(pairwise(["DeleteFamily", "DeleteColumn", "DeleteFamilyVersion", "Delete", "Put"]))


class Limits:
    def __init__(self, history: Sequence[Step], table: Table) -> None:
        self._history = history
        self._table = table
        settings = list(_settings_in(history))
        keeps_deleted = any(map(_keeps_deleted_cells, settings))
        self._may_lose_markers = keeps_deleted or any(
            each.get("BLOCKSIZE", ONE_BLOCK) != ONE_BLOCK for each in settings
        )
        self._may_skip_markers = keeps_deleted or any("TTL" in each for each in settings)
        self._has_adjacent_keys = False
        self._families: dict[str, Attributes] = {}
        self._splits: set[str] = set()
        self._written: list[Write] = []
        self._holds_loads = False

    def __iter__(self) -> Iterator[Step]:
        """Each step must be played before the next is asked for."""
        for wanted in self._history:
            for step in self._instead_of(wanted):
                self._note(step)
                yield step

    def _instead_of(self, step: Step) -> list[Step]:
        match step:
            case Write() | Update() | DropFamily() if step.family not in self._families:
                return []
            case Write(timestamp=timestamp) if timestamp == LATEST:
                # With no version to delete, the marker would take the time of day.
                newest = self._newest(step)
                return [step] if newest and self._admit(replace(step, timestamp=newest[0])) else []
            case Write():
                return [step] if self._admit(step) else []
            case DeleteRow(row, timestamp):
                markers = [Write("DeleteFamily", row, family, "", timestamp) for family in self._families]
                return [step] if self._admit(*markers) else []
            case Update():
                return [step] if self._admit_update(step) else []
            case Load(cells):
                cells = tuple(cell for cell in cells if cell.family in self._families and self._admit(cell))
                while any(map(self._passes_over_a_region, replace(step, cells=cells).by_file())):
                    cells = cells[:-1]
                return [replace(step, cells=cells)] if cells else []
            case DropFamily() if len(self._families) == 1:
                return []
            case Split(row) if row in self._splits:
                return []
            case Merge(row) if row not in self._splits:
                return []
            case Compact(family=family) if family and family not in self._families:
                return []
            case Compact(major=False) | Split() | Merge() if self._holds_loads:
                return self._around_held_loads(step)
            case Scan(view) if view.raw and self._has_adjacent_keys and (view.since or view.versions < ALL_VERSIONS):
                return []
            case Scan(view) | Get(_, view):
                return [step] if all(column.partition(":")[0] in self._families for column in view.columns) else []
        return [step]

    def _around_held_loads(self, step: Step) -> list[Step]:
        """HBase compacts loaded files with the rest, and hbulk holds them back.

        Where the choice of files cannot show in a plain scan, the step is played, and a major compaction then brings
        the stores together again. Elsewhere that comes first.
        """
        keeps_deleted = any(map(_keeps_deleted_cells, self._families.values()))
        if keeps_deleted or any(cell.kind in VERSION_MARKERS for cell in self._written):
            return [Compact(major=True), step]
        return [Flush(), step, Scan(NEWEST), Scan(EVERY_VERSION), Compact(major=True)]

    def _passes_over_a_region(self, file: list[Write]) -> bool:
        """hbulk gives such a region a share of the file, and HBase gives it nothing."""
        starts = sorted(map(unescape, self._splits))
        regions = {bisect(starts, unescape(cell.row)) for cell in file}
        return len(regions) <= max(regions) - min(regions)

    def _admit(self, *cells: Write) -> bool:
        """Notes the cells, unless one of them and an earlier one could set off a fault of HBase's."""
        pairs = [pair for cell in cells for other in self._written for pair in permutations([cell, other])]
        if self._may_lose_markers and any(starmap(_buries, pairs)):
            return False
        if any(starmap(_is_just_before, pairs)):
            if self._may_skip_markers:
                return False
            self._has_adjacent_keys = True
        self._written += cells
        return True

    def _admit_update(self, update: Update) -> bool:
        newest = self._newest(update)
        if not newest or newest[0] < FUTURE or (isinstance(update.operand, int) and len(newest[1]) != 8):
            return False
        return self._admit(Write("Put", update.row, update.family, update.qualifier, newest[0] + 1))

    def _newest(self, step: Write | Update) -> tuple[int, bytes] | None:
        for line in self._table.get([f"{step.row}\t{step.family}:{step.qualifier}"]):
            _, _, timestamp, _, value = line.split("\t")
            return int(timestamp), unescape(value)
        return None

    def _note(self, step: Step) -> None:
        match step:
            case Create(families, splits):
                self._families, self._splits = dict(families), set(splits)
            case Load():
                self._holds_loads = True
            case Compact(major=True, family=""):
                self._holds_loads = False
            case Alter(family, attributes):
                self._families[family] = self._families.get(family, {}) | attributes
            case DropFamily(family):
                del self._families[family]
                self._written = [cell for cell in self._written if cell.family != family]
            case Split(row) | Merge(row):
                self._splits ^= {row}
            case Truncate(preserve):
                self._splits = self._splits if preserve else set()
                self._written, self._holds_loads = [], False


def _keeps_deleted_cells(attributes: Attributes) -> bool:
    return attributes.get("KEEP_DELETED_CELLS", "FALSE") != "FALSE"


def _settings_in(history: Sequence[Step]) -> Iterator[Attributes]:
    for step in history:
        match step:
            case Create(families):
                yield from families.values()
            case Alter(_, attributes):
                yield attributes
            case Load():
                yield {"BLOCKSIZE": step.block_size}


def _meet_with_no_qualifier(one: Write, other: Write) -> bool:
    return (one.row, one.family) == (other.row, other.family) and one.qualifier == other.qualifier == ""


def _buries(put: Write, marker: Write) -> bool:
    """HBase can lose such a marker in a file of several blocks, and in a family that keeps deleted cells."""
    is_above = put.kind == "Put" and marker.kind in FAMILY_MARKERS and put.timestamp > marker.timestamp
    return is_above and _meet_with_no_qualifier(put, marker)


def _is_just_before(marker: Write, cell: Write) -> bool:
    """HBase loops for ever if it skips such a marker: for its age, or in a raw read that is cut short."""
    is_next = marker.timestamp == cell.timestamp and _NEXT_KIND.get(marker.kind) == cell.kind
    return is_next and _meet_with_no_qualifier(marker, cell)
