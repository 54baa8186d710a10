"""hbulk reads the files that HBase writes, and serves from them what HBase serves."""

from collections.abc import Callable
from pathlib import Path

import pytest

from harness import inputs
from harness.cells import TIMESTAMP, assert_same, field
from harness.checks import assert_loads_as, lay_out
from harness.hbase import BLOOMS, ENCODINGS, Format, HBase, every_format
from harness.hbulk import Hbulk
from harness.records import ID, Record, write_csv

HISTORY = inputs.history_cells(200)
OPTIONS = [(), ("mvcc",), ("tags",), ("tags", "mvcc"), ("tags", "packed"), ("tags", "packed", "mvcc")]


@pytest.fixture(scope="module")
def visible_history(server_for: Callable[[str], HBase], tmp_path_factory: pytest.TempPathFactory) -> list[str]:
    """What a scan of HBase leaves of the history, whatever the format of its file."""
    hbase, folder = server_for("hbase"), tmp_path_factory.mktemp("history")
    table = hbase.create(Format())
    table.load(lay_out(folder / "load", [hbase.write(folder / "file", Format(), HISTORY)]))
    visible = table.scan()
    assert len(HISTORY) / 10 < len(visible) < len(HISTORY) / 2
    return visible


def formats_with_options() -> list[tuple[Format, tuple[str, ...]]]:
    """Every format once. The options rotate so that each meets every codec, encoding and Bloom type."""
    blooms = [*BLOOMS, "rowprefix_fixed_length"]
    per_codec = len(ENCODINGS) * len(blooms)
    return [
        (form, OPTIONS[(number % per_codec + number // per_codec) % len(OPTIONS)])
        for number, form in enumerate(every_format(blooms))
    ]


@pytest.mark.parametrize(
    ("form", "options"),
    [pytest.param(form, options, id="-".join([str(form), *options])) for form, options in formats_with_options()],
)
def test_every_format(
    hbulk: Hbulk, hbase: HBase, form: Format, options: tuple[str, ...], visible_history: list[str], tmp_path: Path
) -> None:
    file = hbase.write(tmp_path / "file", form, HISTORY, options)
    found = hbase.describe(file)
    assert {name: found[name].lower() for name in form.settings()} == form.settings()
    assert [found["tags"], found["mvcc"]] == [str(option in options).lower() for option in ("tags", "mvcc")]
    assert int(found["index_levels"]) >= 2

    cells = hbase.read(file)
    assert_same(sorted(cells), sorted(HISTORY), "HBase's reader")
    assert len(set(field(cells, "kind"))) == 5
    assert_same(hbulk.inspect(file), cells, "hbulk inspect")
    assert_loads_as(hbulk, [file], visible_history)


@pytest.mark.parametrize("form", [Format(), Format("zstd", "hadoop", "prefix", "rowcol")], ids=str)
def test_flushed_and_compacted_files(hbulk: Hbulk, hbase: HBase, form: Format) -> None:
    """Two flushes into three regions, so that markers in one file hide cells in another."""
    table = hbase.create(form, splits=["050", "120"], versions=10)
    for seed in (1, 2):
        table.flush(inputs.history_cells(200, seed))
    flushed, visible = table.files(), table.scan()
    assert len(flushed) == 6

    def assert_read_alike(files: set[Path], name: str) -> None:
        for file in files:
            assert_same(hbulk.inspect(file), hbase.read(file), "hbulk inspect")
        assert_loads_as(hbulk, files, visible, table=name)

    assert_read_alike(flushed, "flushed")
    assert_read_alike(table.major_compact(), "compacted")


def test_a_file_that_straddles_the_regions_of_a_filled_table(
    hbulk: Hbulk, hbase: HBase, form: Format, tmp_path: Path
) -> None:
    """HBase's loader rewrites such a file, and hbulk's does not. Its cells and markers fall around the stored ones."""
    records: list[Record] = [{"id": f"{number:03}", "a": "stored", "name": "stored"} for number in range(200)]
    source = write_csv(tmp_path / "in.csv", records)
    hbulk.run("import", source, "--table", "t", "--key", ID.recipe, "--regions", 4, "--timestamp", TIMESTAMP - 100)
    table = hbase.create(form, splits=["050", "100", "150"])
    table.flush(hbulk.scan("t"))

    file = hbase.write(tmp_path / "file", form, HISTORY, ["mvcc"])
    table.load(lay_out(tmp_path / "for-hbase", [file]))
    assert_loads_as(hbulk, [file], table.scan())
