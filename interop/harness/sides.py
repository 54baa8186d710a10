"""Each step as each store takes it."""

from pathlib import Path

from .cells import by_row
from .hbase import Table
from .hbulk import Hbulk
from .steps import (
    FAMILY_MARKERS,
    Alter,
    Attributes,
    Change,
    Compact,
    Count,
    Create,
    DeleteRow,
    DropFamily,
    Flush,
    Get,
    Load,
    Merge,
    Read,
    Reopen,
    Scan,
    Split,
    Truncate,
    Update,
    Write,
)
from .views import LATEST


class HBaseSide:
    def __init__(self, table: Table) -> None:
        self.table = table
        self._families: dict[str, Attributes] = {}

    def write_files(self, load: Load, folder: Path) -> Path:
        """With HBase's writer, for both stores to load."""
        for number, cells in enumerate(load.by_file()):
            file = folder / cells[0].family / f"{number:032x}"
            file.parent.mkdir(parents=True, exist_ok=True)
            self.table.hbase.write(file, load.form, map(Write.line, cells), block_size=load.block_size)
        return folder

    def change(self, change: Change) -> None:
        step = self.table.step
        match change:
            case Create(families, splits):
                step("create", [self._family(*family) for family in families.items()], splits=",".join(splits))
            case Write():
                step("write", [change.line()])
            case DeleteRow(row, timestamp):
                step("delete_row", row=row, timestamp=timestamp)
            case Update(row, family, qualifier, operand):
                name = "increment" if isinstance(operand, int) else "append"
                step(name, row=row, family=family, qualifier=qualifier, operand=operand)
            case Flush():
                step("flush")
            case Compact(major, family):
                step("compact", major=major, family=family)
            case Alter(family, attributes):
                step("alter", [self._family(family, attributes)])
            case DropFamily(family):
                del self._families[family]
                step("drop_family", family=family)
            case Split(row):
                step("split", row=row)
            case Merge(row):
                step("merge", row=row)
            case Reopen():
                step("disable")
                step("enable")
            case Truncate(preserve):
                step("disable")
                step("truncate", preserve=preserve)

    def read(self, read: Read) -> list[str]:
        match read:
            case Scan(view):
                return self.table.scan(view)
            case Get(row, view):
                return self.table.get(["\t".join([row, *view.columns])], view)
            case Count():
                return [str(len(by_row(self.table.scan())))]

    def drop(self) -> None:
        self.table.step("disable")
        self.table.step("drop")

    def _family(self, name: str, attributes: Attributes) -> str:
        """The shell keeps the attributes that an alter does not name, and the client has to be told them."""
        self._families[name] = self._families.get(name, {}) | attributes
        return "\t".join([name, *(f"{key}={value}" for key, value in self._families[name].items())])


class HbulkSide:
    """Shell commands are saved up, and run as one script before the next load or read."""

    def __init__(self, hbulk: Hbulk) -> None:
        self._hbulk = hbulk
        self._waiting: list[str] = []
        self.script: list[str] = []

    def load(self, folder: Path) -> None:
        self._run("load", folder, "--table", "t", "--new-columns")

    def change(self, change: Change) -> None:
        match change:
            case Create(families, splits):
                settings = [_family(*family) for family in families.items()]
                settings += [f"SPLITS => [{_quote(*splits)}]"] if splits else []
                command = f"create 't', {', '.join(settings)}, COMPACTION_ENABLED => 'false'"
            case Write("Put", row, family, qualifier, timestamp, value):
                command = f"put 't', {_quote(row, f'{family}:{qualifier}', value)}, {timestamp}"
            case Write(kind, row, family, qualifier, timestamp):
                verb = "deleteall" if kind in ("DeleteColumn", "DeleteFamily") else "delete"
                command = f"{verb} 't', {_quote(row, family if kind in FAMILY_MARKERS else f'{family}:{qualifier}')}"
                command += "" if timestamp == LATEST else f", {timestamp}"
            case DeleteRow(row, timestamp):
                command = f"deleteall 't', {_quote(row, '')}, {timestamp}"
            case Update(row, family, qualifier, int(amount)):
                command = f"incr 't', {_quote(row, f'{family}:{qualifier}')}, {amount}"
            case Update(row, family, qualifier, str(tail)):
                command = f"append 't', {_quote(row, f'{family}:{qualifier}', tail)}"
            case Flush():
                command = "flush 't'"
            case Compact(major, family):
                command = f"{'major_compact' if major else 'compact'} 't'" + (f", '{family}'" if family else "")
            case Alter(family, attributes):
                command = f"alter 't', {_family(family, attributes)}"
            case DropFamily(family):
                command = f"alter 't', 'delete' => '{family}'"
            case Split(row):
                command = f"split 't', {_quote(row)}"
            case Merge(row):
                command = f"merge_region {self._regions_around(row)}"
            case Reopen():
                command = "disable 't'\nenable 't'"
            case Truncate(preserve):
                command = "truncate_preserve 't'" if preserve else "truncate 't'"
        self._waiting.append(command)

    def read(self, read: Read) -> list[str]:
        match read:
            case Scan(view):
                return self._run("scan", "t", "--format=cells", *view.flags())
            case Get(row, view):
                return self._run("get", "t", f"--row={row}", "--format=cells", *view.flags())
            case Count():
                return self._run("count", "t")

    def _regions_around(self, row: str) -> str:
        self._catch_up()
        lines = self._hbulk.shell(["list_regions 't'"]).splitlines()
        regions = [[field.strip() for field in line.split("|")] for line in lines]
        return ", ".join(f"'{name.split('.')[-2]}'" for name, *fields in regions if row in fields[:2])

    def _catch_up(self) -> None:
        if self._waiting:
            self._hbulk.shell(self._waiting)
            self.script += self._waiting
            self._waiting.clear()

    def _run(self, *args: object) -> list[str]:
        self._catch_up()
        self.script.append(f"# hbulk {' '.join(map(str, args))}")
        return self._hbulk.run(*args).splitlines()


def _quote(*texts: str) -> str:
    return ", ".join('"' + text.replace('"', '\\"') + '"' for text in texts)


def _family(name: str, attributes: Attributes) -> str:
    return "{" + ", ".join(f"{key} => {value!r}" for key, value in ({"NAME": name} | attributes).items()) + "}"
