"""Input records, and the cells that they must become. Nothing here asks hbulk."""

import csv
import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .cells import cell

Record = dict[str, str | None]


@dataclass(frozen=True)
class Key:
    """A key recipe as hbulk is told it, and the same in Python."""

    recipe: str
    of: Callable[[Record], bytes]


def _hashed(text: bytes) -> bytes:
    return hashlib.md5(text).hexdigest()[:8].encode() + text


ID = Key("id", lambda record: str(record["id"]).encode())
LONG_ID = Key("long(id)", lambda record: int(str(record["id"])).to_bytes(8, signed=True))
HASHED_CALL_ID = Key("hash(call_id, 8) + call_id", lambda record: _hashed(str(record["call_id"]).encode()))


def write_csv(path: Path, records: Sequence[Record]) -> Path:
    """Every value is quoted, which the csv module cannot do while it leaves nulls bare."""
    with path.open("w", encoding="utf-8", newline="") as out:
        out.write(",".join(records[0]) + "\n")
        for record in records:
            quoted = ("" if value is None else '"' + value.replace('"', '""') + '"' for value in record.values())
            out.write(",".join(quoted) + "\n")
    return path


def read_unquoted_csv(path: Path) -> list[Record]:
    with path.open(encoding="utf-8", newline="") as lines:
        return [{name: value or None for name, value in record.items()} for record in csv.DictReader(lines)]


def expected_cells(key: Key, *loads: Iterable[Record]) -> list[str]:
    """The table after these loads. Within one, a key's last record wins; each overwrites the columns that it has."""
    rows: dict[bytes, Record] = {}
    for records in loads:
        for row, record in {key.of(record): record for record in records}.items():
            rows[row] = rows.get(row, {}) | record
    return [
        cell(row, name.encode(), value.encode())
        for row in sorted(rows)
        for name, value in sorted(rows[row].items())
        if value is not None
    ]
