"""The checks can fail. HBase's own writer makes the files here."""

from collections.abc import Iterable
from pathlib import Path

import pytest

from harness import inputs
from harness.blocks import assert_checksums, blocks
from harness.checks import assert_agrees, lay_out, load_untouched
from harness.differential import Comparer
from harness.hbase import Format, HBase
from harness.hbulk import Hbulk
from harness.records import ID, expected_cells
from harness.steps import Create, Flush, Scan, Write
from harness.views import NEWEST

CELLS = expected_cells(ID, inputs.awkward_records(200))


@pytest.fixture
def file(hbase: HBase, form: Format, tmp_path: Path) -> Path:
    return hbase.write(tmp_path / "file", form, CELLS)


@pytest.mark.parametrize("form", [Format(), Format("zstd", "hadoop", "diff", "rowcol")], ids=str)
def test_a_right_file_passes(hbase: HBase, form: Format, file: Path, tmp_path: Path) -> None:
    assert_agrees(hbase, lay_out(tmp_path / "load", [file]), form, CELLS)


def test_a_surplus_cell_is_noticed(hbase: HBase, form: Format, file: Path, tmp_path: Path) -> None:
    with pytest.raises(AssertionError, match=f"scan: {len(CELLS)} cells for {len(CELLS) - 1}"):
        assert_agrees(hbase, lay_out(tmp_path / "load", [file]), form, CELLS[:-1])


def test_a_wrong_checksum_is_noticed_in_any_block(file: Path) -> None:
    content = file.read_bytes()
    for block in blocks(content):
        damaged = bytearray(content)
        damaged[block.checksums.stop - 1] ^= 1
        with pytest.raises(AssertionError, match=f"wrong checksum in the block at {block.start}$"):
            assert_checksums(bytes(damaged))


def test_a_file_that_the_loader_had_to_split_is_noticed(hbase: HBase, form: Format, file: Path, tmp_path: Path) -> None:
    with pytest.raises(AssertionError, match="other files than it was given"):
        load_untouched(hbase.create(form, splits=["b"]), lay_out(tmp_path / "load", [file]))


@pytest.mark.parametrize(
    ("form", "bare"), [(Format("zstd", "hbase"), False), (Format("zstd", "hadoop"), True)], ids=str
)
def test_each_server_has_its_own_zstd_layout(file: Path, bare: bool) -> None:
    content = file.read_bytes()
    assert content[next(blocks(content)).payload].startswith(b"\x28\xb5\x2f\xfd") == bare


class LosesAMarker(Hbulk):
    def shell(self, commands: Iterable[str]) -> str:
        return super().shell(command for command in commands if not command.startswith("deleteall"))


def test_a_lost_write_is_noticed_and_shrunk(hbase: HBase, hbulk: Hbulk) -> None:
    comparer = Comparer(hbase, LosesAMarker(hbulk.binary, hbulk.folder))
    create, marker = Create({"f": {}}), Write("DeleteColumn", "b", "f", "q", 2)
    puts = [Write("Put", row, "f", "q", 1, "v") for row in "abc"]
    difference = comparer.first_difference([create, *puts, Scan(NEWEST), marker, Flush(), Scan(NEWEST)])
    assert difference
    assert comparer.shrink(difference, tries=20).steps == [create, puts[1], marker, Scan(NEWEST)]
