"""HBase bulk loads hbulk's files, and gives back the cells that Python worked out from the input."""

from pathlib import Path

import duckdb
import pytest

from harness import PROJECT, inputs
from harness.blocks import blocks, hfiles
from harness.cells import TIMESTAMP, assert_same, escape, field, without_timestamps
from harness.checks import assert_agrees, assert_serves, lay_out, load_untouched
from harness.hbase import CODECS, Format, HBase, every_format
from harness.hbulk import Hbulk
from harness.records import HASHED_CALL_ID, ID, LONG_ID, Record, expected_cells, read_unquoted_csv, write_csv


def build_one_region(hbulk: Hbulk, records: list[Record], form: Format, *flags: str) -> Path:
    return hbulk.build(write_csv(hbulk.folder / "in.csv", records), ID, form, "--regions", 1, *flags)


def write_splits(folder: Path, splits: list[str]) -> Path:
    (folder / "splits.txt").write_text("".join(f"{split}\n" for split in splits))
    return folder / "splits.txt"


@pytest.mark.parametrize("form", every_format(), ids=str)
def test_every_codec_encoding_and_bloom_type(hbulk: Hbulk, hbase: HBase, form: Format, tmp_path: Path) -> None:
    records = inputs.awkward_records(400)
    # A split that is also a key: that row belongs to the upper region.
    splits = [escape(sorted(map(ID.of, records))[250])]
    flags = ["--splits", write_splits(tmp_path, splits), "--block-size", "4KiB"]
    built = hbulk.build(write_csv(tmp_path / "in.csv", records), ID, form, *flags)
    assert_agrees(hbase, built, form, expected_cells(ID, records), splits)


@pytest.mark.parametrize(
    "form", [Format(), Format("none", encoding="none"), Format("gz", encoding="row_index_v1", bloom="rowcol")], ids=str
)
def test_three_level_index(hbulk: Hbulk, hbase: HBase, form: Format) -> None:
    records = inputs.long_key_records()
    built = build_one_region(hbulk, records, form, "--block-size", "1KiB")
    [found] = map(hbase.describe, hfiles(built))
    assert found["index_levels"] == "3"
    # HBase splits a region at this key.
    assert str(records[280]["id"]) < found["middle_row"] < str(records[320]["id"])
    assert_agrees(hbase, built, form, expected_cells(ID, records))


@pytest.mark.parametrize("form", [Format(bloom="row"), Format(bloom="rowcol")], ids=str)
def test_several_bloom_chunks(hbulk: Hbulk, hbase: HBase, form: Format) -> None:
    records = inputs.narrow_records(230_000)
    built = build_one_region(hbulk, records, form, "--block-size", "1KiB")
    [found] = map(hbase.describe, hfiles(built))
    assert int(found["bloom_chunks"]) >= 3
    assert found["index_levels"] == "2"
    assert_agrees(hbase, built, form, expected_cells(ID, records))


@pytest.mark.parametrize("form", [Format("none", bloom="row"), Format("none", bloom="rowcol")], ids=str)
def test_the_server_consults_our_bloom_filter(hbulk: Hbulk, hbase: HBase, form: Format) -> None:
    """With the filter's bits cleared, gets must miss what a scan finds. A filter that HBase dropped would not do so."""
    records = inputs.awkward_records(100)
    built = build_one_region(hbulk, records, form)
    [file] = hfiles(built)
    content = bytearray(file.read_bytes())
    [chunk] = [block for block in blocks(bytes(content)) if block.magic == b"BLMFBLK2"]
    content[chunk.payload] = bytes(len(content[chunk.payload]))
    content[chunk.checksums] = chunk.right_checksums(bytes(content))
    file.write_bytes(content)

    table = hbase.create(form)
    load_untouched(table, built)
    cells = expected_cells(ID, records)
    assert_same(table.scan(), cells, "scan")
    assert_same(table.get(f"{row}\td:id" for row in field(cells, "row")), [], "gets through an empty filter")


@pytest.mark.parametrize("form", [Format(*codec, kind) for codec in CODECS for kind in ("none", "fast_diff")], ids=str)
def test_cells_of_several_megabytes(hbulk: Hbulk, hbase: HBase, form: Format) -> None:
    records = inputs.huge_value_records()
    assert_agrees(hbase, build_one_region(hbulk, records, form), form, expected_cells(ID, records))


def test_binary_keys_in_planned_regions(hbulk: Hbulk, hbase: HBase, form: Format, tmp_path: Path) -> None:
    records: list[Record] = [{"id": str(number**5), "n": str(number)} for number in range(-1000, 1000)]
    source = write_csv(tmp_path / "in.csv", records)
    planned = tmp_path / "splits.txt"
    hbulk.run("plan", source, "--key", LONG_ID.recipe, "--regions", 5, "--out", planned)
    splits = planned.read_text().splitlines()
    assert len(splits) == 4
    built = hbulk.build(source, LONG_ID, form, "--splits", planned)
    assert_agrees(hbase, built, form, expected_cells(LONG_ID, records), splits)


def assert_agrees_on_calls(hbulk: Hbulk, hbase: HBase, source: Path, same_as_csv: Path) -> None:
    """With default settings, into the regions that `plan` gives."""
    key, built = HASHED_CALL_ID, hbulk.folder / "built"
    splits = hbulk.report("plan", source, "--key", key.recipe, "--regions", 4)["splits"]
    counts = hbulk.report(
        "build", source, "--key", key.recipe, "--regions", 4, "--timestamp", TIMESTAMP, "--out", built
    )
    records = read_unquoted_csv(same_as_csv)
    rows = len(set(map(key.of, records)))
    assert (counts["read"], counts["loaded"], counts["duplicates"]) == (len(records), rows, len(records) - rows)
    assert len(splits) == 3
    assert_agrees(hbase, built, Format(), expected_cells(key, records), splits)


def test_wide_generated_rows(hbulk: Hbulk, hbase: HBase, tmp_path: Path) -> None:
    source = tmp_path / "calls.csv"
    hbulk.run("gen", "--rows", 20_000, "--out", source)
    assert_agrees_on_calls(hbulk, hbase, source, source)


def test_typed_parquet(hbulk: Hbulk, hbase: HBase) -> None:
    assert_agrees_on_calls(hbulk, hbase, PROJECT / "samples/calls.parquet", PROJECT / "samples/calls.csv")


def test_parquet_of_several_row_groups(hbulk: Hbulk, hbase: HBase, tmp_path: Path) -> None:
    csv, parquet = tmp_path / "calls.csv", tmp_path / "calls.parquet"
    hbulk.run("gen", "--rows", 7000, "--seed", 2, "--out", csv)
    duckdb.read_csv(csv, all_varchar=True).write_parquet(str(parquet), row_group_size=2048)
    assert duckdb.execute("select num_row_groups > 1 from parquet_file_metadata(?)", [str(parquet)]).fetchall() == [
        (True,)
    ]
    assert_agrees_on_calls(hbulk, hbase, parquet, csv)


def test_the_files_of_the_store_after_two_imports(hbulk: Hbulk, hbase: HBase, form: Format, tmp_path: Path) -> None:
    """The second day clears values with nulls, brings new rows, and lacks a column, which must keep its values."""
    first = inputs.awkward_records(1500, seed=1)
    second = inputs.awkward_records(1500, seed=2)
    for record, earlier in zip(second, first[::2], strict=False):
        record["id"] = earlier["id"]
    for record in second:
        del record["addr"]

    splits = ["a", "\\xC3"]
    table = hbase.create(form, splits)
    flags = ["--splits", write_splits(tmp_path, splits)]
    loaded: set[Path] = set()
    for day, records in enumerate([first, second]):
        hbulk.run("import", write_csv(tmp_path / f"{day}.csv", records), "--table", "t", "--key", ID.recipe, *flags)
        new = hfiles(hbulk.store) - loaded
        load_untouched(table, lay_out(tmp_path / f"day{day}", new))
        kinds = {kind for file in new for kind in field(hbase.read(file), "kind")}
        assert kinds == ({"Put", "DeleteColumn"} if loaded else {"Put"})
        loaded |= new
        flags = []

    cells = hbulk.scan("t")
    assert_same(without_timestamps(cells), without_timestamps(expected_cells(ID, first, second)), "hbulk scan")
    assert_serves(table, cells)


def test_the_example_pipeline(hbulk: Hbulk, hbase: HBase, form: Format, tmp_path: Path) -> None:
    hbulk.run("import", PROJECT / "pipelines/calls.toml", "--timestamp", TIMESTAMP)
    cells = expected_cells(HASHED_CALL_ID, read_unquoted_csv(PROJECT / "samples/calls.csv"))
    assert_same(hbulk.scan("calls"), cells, "hbulk scan")
    files = hfiles(hbulk.store)
    assert len(files) == 4
    splits = sorted(hbase.describe(file)["first_row"] for file in files)[1:]
    assert_agrees(hbase, lay_out(tmp_path / "copy", files), form, cells, splits)
