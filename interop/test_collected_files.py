"""hbulk reads a collection of other people's HFiles: every `*.hfile` under the folder that HBULK_HFILES names.

An `index.tsv` beside a file may name, after the file and a tab, a gzip file of its cells. Such a file is also loaded
and scanned. For any other, HBase's reader says what it holds.
"""

import gzip
import os
from pathlib import Path

import pytest

from harness.cells import assert_same, field
from harness.checks import assert_loads_as, lay_out
from harness.hbase import Format, HBase
from harness.hbulk import Hbulk

FOLDER = os.environ.get("HBULK_HFILES")
FILES = sorted(Path(FOLDER).resolve().rglob("*.hfile")) if FOLDER else [Path("unset")]

pytestmark = pytest.mark.skipif(not FOLDER, reason="HBULK_HFILES names no folder of HFiles")


def listed_cells(file: Path) -> list[str] | None:
    index = file.with_name("index.tsv")
    for line in index.read_text().splitlines() if index.exists() else []:
        name, cells, *_ = line.split("\t")
        if name == file.name:
            return gzip.decompress(file.with_name(cells).read_bytes()).decode().splitlines()
    return None


def test_the_folder_holds_files() -> None:
    assert FILES


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_collected_file(hbulk: Hbulk, hbase: HBase, form: Format, file: Path, tmp_path: Path) -> None:
    listed = listed_cells(file)
    if listed is None and not file.read_bytes().startswith(b"DATABLK"):
        listed = []  # No data block, no cells; and HBase will not open one such file, for its foreign comparator.
    assert_same(hbulk.inspect(file), hbase.read(file) if listed is None else listed, "hbulk inspect")
    if listed:
        family = field(listed[:1], "column")[0].partition(":")[0]
        table = hbase.create(form, family=family)
        table.load(lay_out(tmp_path / "for-hbase", [file], family))
        assert_loads_as(hbulk, [file], table.scan())
