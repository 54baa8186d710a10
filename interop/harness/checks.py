"""What it takes to say that HBase agrees. A load alone shows little: it looks only at the ends of each file."""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from .blocks import assert_checksums, hfiles
from .cells import FAMILY, assert_same, backwards, by_row, field
from .hbase import Format, HBase, Table
from .hbulk import Hbulk
from .views import View

_MOST_GETS = 3000


def lay_out(folder: Path, files: Iterable[Path], family: str = FAMILY) -> Path:
    """Copies files into the layout that a bulk load takes."""
    (folder / family).mkdir(parents=True)
    for number, file in enumerate(sorted(files)):
        shutil.copyfile(file, folder / family / f"{number:032x}")
    return folder


def load_untouched(table: Table, folder: Path) -> None:
    """Bulk loads a folder, and checks that the loader neither skipped nor had to split a file."""
    contents = sorted(file.read_bytes() for file in hfiles(folder))
    assert contents, f"{folder} holds no HFile"
    for content in contents:
        assert_checksums(content)
    before = table.files()
    table.load(folder)
    untouched = sorted(file.read_bytes() for file in table.files() - before) == contents
    assert untouched, "the server holds other files than it was given"


def assert_format(hbase: HBase, file: Path, form: Format) -> None:
    """HBase finds the asked settings, and a Bloom filter that passes what the file holds and little else."""
    found = hbase.describe(file)
    assert {name: found[name].lower() for name in form.settings()} == form.settings(), f"{file} is {found}"
    if form.bloom == "none":
        assert found["bloom_chunks"] == "0", "a Bloom filter that was not asked for"
        return
    cells = hbase.read(file)
    if form.bloom == "row":
        cells = [lines[0] for _, lines in by_row(cells)]
    present = [line.rsplit("\t", 3)[0] for line in cells]
    assert hbase.bloom_passes(file, present) == len(present), "the Bloom filter rejects a key that is there"
    rows = sorted(set(field(present, "row")))[:_MOST_GETS]
    absent = [f"{rows[number % len(rows)]}?{number}\t{FAMILY}:id" for number in range(_MOST_GETS)]
    assert hbase.bloom_passes(file, absent) < 0.05 * len(absent), "the Bloom filter passes too many absent keys"


def assert_gets(table: Table, cells: Sequence[str]) -> None:
    rows = by_row(cells)
    present = {row for row, _ in rows}
    rows = [*rows[: -1 : 1 + len(rows) // _MOST_GETS], rows[-1]]

    assert_same(table.get(row for row, _ in rows), [line for _, lines in rows for line in lines], "row gets")
    absent = {other for row, _ in rows for other in (row + "\\x00", row + "\\xFF", "\\x00" + row)} - present
    assert_same(table.get(sorted(absent)), [], "gets of absent rows")

    # HBase consults a ROWCOL filter in one place for a single column, and in another for several.
    chosen = [lines[number % len(lines)] for number, (_, lines) in enumerate(rows)]
    columns = [line.rsplit("\t", 3)[0] for line in chosen]
    assert_same(table.get(columns), chosen, "column gets")
    assert_same(table.get(f"{column}\t{table.family}:absent" for column in columns), chosen, "gets of two columns")


def assert_serves(table: Table, cells: Sequence[str]) -> None:
    """Every way of reading gives these cells, and so do the files that a major compaction makes of the table."""
    assert cells, "an empty table would prove nothing"
    assert_same(table.scan(), cells, "scan")
    times = set(map(int, field(cells, "timestamp")))
    assert_same(table.scan(View(since=min(times), until=max(times) + 1)), cells, "scan of a time range")
    assert_same(table.scan(View(reverse=True)), backwards(cells), "reverse scan")
    assert_gets(table, cells)
    table.major_compact()
    assert_same(table.scan(), cells, "scan after a major compaction")


def assert_agrees(hbase: HBase, built: Path, form: Format, cells: Sequence[str], splits: Sequence[str] = ()) -> None:
    """The whole verdict on a folder that `hbulk build` wrote."""
    files = hfiles(built)
    assert len(files) == len(splits) + 1, "one file for each region"
    for file in files:
        assert_format(hbase, file, form)
    table = hbase.create(form, splits)
    load_untouched(table, built)
    assert_serves(table, cells)


def assert_loads_as(hbulk: Hbulk, files: Iterable[Path], cells: Sequence[str], table: str = "t") -> None:
    """After `hbulk load` of these files, a scan gives these cells, in both directions."""
    family = field(cells[:1], "column")[0].partition(":")[0]
    hbulk.run("load", lay_out(hbulk.folder / f"load-{table}", files, family), "--table", table)
    assert_same(hbulk.scan(table), cells, "hbulk scan")
    assert_same(hbulk.scan(table, "--reverse"), backwards(cells), "reverse")
