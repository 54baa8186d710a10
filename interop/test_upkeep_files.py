"""HBase loads the files that hbulk's flushes and compactions write, and serves from them what hbulk serves."""

from pathlib import Path

import pytest

from harness import inputs
from harness.blocks import hfiles
from harness.cells import FAMILY, assert_same, field
from harness.checks import assert_format, assert_serves, lay_out, load_untouched
from harness.hbase import BLOOMS, CODECS, ENCODINGS, Format, HBase
from harness.hbulk import Hbulk
from harness.sides import HbulkSide
from harness.steps import Compact, Create, Flush, Scan, Write
from harness.views import EVERY_VERSION, NEWEST, RAW

SPLITS = ("050",)
VERSIONS = 3
# Each codec, encoding and Bloom type once. The store always writes HBase's own ZSTD layout.
FORMATS = [
    Format(*codec, encoding, BLOOMS[number % len(BLOOMS)])
    for number, (codec, encoding) in enumerate(zip(CODECS, ENCODINGS, strict=False))
]


@pytest.mark.parametrize("form", FORMATS, ids=str)
def test_flushed_and_compacted_files(hbulk: Hbulk, hbase: HBase, form: Format, tmp_path: Path) -> None:
    settings = {"COMPRESSION": form.compression, "DATA_BLOCK_ENCODING": form.encoding, "BLOOMFILTER": form.bloom}
    attributes = {name: value.upper() for name, value in settings.items()} | {"VERSIONS": VERSIONS, "BLOCKSIZE": 1024}
    ours = HbulkSide(hbulk)
    ours.change(Create({FAMILY: {**attributes}}, SPLITS))
    for seed in (1, 2):
        for line in inputs.history_cells(100, seed):
            ours.change(Write.of_line(line))
        ours.change(Flush())

    def assert_hbase_agrees(name: str, count: int, kinds: int) -> None:
        raw, files = ours.read(Scan(RAW)), hfiles(hbulk.store)
        assert (len(files), len(set(field(raw, "kind")))) == (count, kinds)
        for file in files:
            assert_format(hbase, file, form)
        table = hbase.create(form, SPLITS, versions=VERSIONS)
        load_untouched(table, lay_out(tmp_path / name, files))
        assert_same(table.scan(RAW), raw, "raw scan")
        assert_same(table.scan(EVERY_VERSION), ours.read(Scan(EVERY_VERSION)), "scan of every version")
        assert_serves(table, ours.read(Scan(NEWEST)))

    assert_hbase_agrees("flushed", count=4, kinds=5)
    ours.change(Compact(major=True))
    assert_hbase_agrees("compacted", count=2, kinds=1)
