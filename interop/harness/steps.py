"""The steps of a history. Each prints as the Python that makes it. Bytes are escaped as in a cell's line."""

from dataclasses import dataclass, field

from .hbase import Format
from .views import LATEST, View

Attributes = dict[str, object]
"""A family's, by their names in HBase's shell."""

FAMILY_MARKERS = ("DeleteFamily", "DeleteFamilyVersion")
VERSION_MARKERS = ("Delete", "DeleteFamilyVersion")

ONE_BLOCK = 65536
"""A block size that holds any file of a history."""

FUTURE = 4_102_444_800_000
"""In 2100. An increment or an append takes the next timestamp after such a one, and so does not depend on the clock."""


@dataclass(frozen=True)
class Create:
    families: dict[str, Attributes]
    splits: tuple[str, ...] = ()


@dataclass(frozen=True)
class Write:
    """A put or a marker. A `Delete` at `LATEST` is of the newest version."""

    kind: str
    row: str
    family: str
    qualifier: str
    timestamp: int = LATEST
    value: str = ""

    @classmethod
    def of_line(cls, line: str) -> "Write":
        row, column, timestamp, kind, value = line.split("\t")
        family, _, qualifier = column.partition(":")
        return cls(kind, row, family, qualifier, int(timestamp), value)

    def line(self) -> str:
        return f"{self.row}\t{self.family}:{self.qualifier}\t{self.timestamp}\t{self.kind}\t{self.value}"


@dataclass(frozen=True)
class DeleteRow:
    row: str
    timestamp: int


@dataclass(frozen=True)
class Update:
    """An increment by a number, or an append of a text."""

    row: str
    family: str
    qualifier: str
    operand: int | str


@dataclass(frozen=True)
class Load:
    """A bulk load of cells with distinct keys, dealt out to so many overlapping files in each family."""

    cells: tuple[Write, ...]
    files: int = 1
    form: Format = field(default_factory=Format)
    block_size: int = ONE_BLOCK

    def by_file(self) -> list[list[Write]]:
        families = sorted({cell.family for cell in self.cells})
        by_family = ([cell for cell in self.cells if cell.family == family] for family in families)
        return [cells[first :: self.files] for cells in by_family for first in range(min(self.files, len(cells)))]


@dataclass(frozen=True)
class Flush:
    pass


@dataclass(frozen=True)
class Compact:
    major: bool
    family: str = ""


@dataclass(frozen=True)
class Alter:
    """Adds the family if it is missing."""

    family: str
    attributes: Attributes


@dataclass(frozen=True)
class DropFamily:
    family: str


@dataclass(frozen=True)
class Split:
    row: str


@dataclass(frozen=True)
class Merge:
    """Of the region that starts at `row` and the one before it."""

    row: str


@dataclass(frozen=True)
class Reopen:
    """Disable, then enable."""


@dataclass(frozen=True)
class Truncate:
    preserve: bool


@dataclass(frozen=True)
class Scan:
    view: View


@dataclass(frozen=True)
class Get:
    row: str
    view: View


@dataclass(frozen=True)
class Count:
    pass


Change = (
    Create
    | Write
    | DeleteRow
    | Update
    | Load
    | Flush
    | Compact
    | Alter
    | DropFamily
    | Split
    | Merge
    | Reopen
    | Truncate
)
Read = Scan | Get | Count
Step = Change | Read
