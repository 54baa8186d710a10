"""The binary under test, and servers that start on first use and last for the whole run."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest

from harness import PROJECT
from harness.differential import Comparer
from harness.hbase import Format, HBase
from harness.hbulk import Hbulk


@pytest.fixture
def hbulk(tmp_path: Path) -> Hbulk:
    binary = Path(os.environ.get("HBULK", PROJECT / "target/release/hbulk")).resolve()
    assert binary.is_file(), f"{binary} is missing: run `cargo build --release`, or set HBULK"
    return Hbulk(binary, tmp_path)


@pytest.fixture(scope="session")
def server_for(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[[str], HBase]]:
    with ExitStack() as running:
        yield cache(lambda layout: running.enter_context(HBase.started(tmp_path_factory.mktemp(layout), layout)))


@pytest.fixture
def form() -> Format:
    """A test that has a parameter of this name overrides it."""
    return Format()


@pytest.fixture
def hbase(server_for: Callable[[str], HBase], form: Format) -> HBase:
    return server_for(form.zstd_layout)


@pytest.fixture
def comparer(hbase: HBase, hbulk: Hbulk) -> Comparer:
    return Comparer(hbase, hbulk)
