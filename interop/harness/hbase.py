"""A real HBase, and the judge's commands as methods."""

import itertools
import os
import subprocess
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import PROJECT
from .cells import FAMILY
from .views import NEWEST, View

_LAUNCHER = PROJECT / "interop/hbase/hbase"
_ZSTD_CODECS = {
    "hbase": "org.apache.hadoop.hbase.io.compress.zstd.ZstdCodec",
    "hadoop": "BareZstdCodec",
}
# The tests make some two hundred tables, and would spend most of their time in the client's pauses.
_SETTINGS = [
    "hbase.client.pause=10",
    "hbase.client.retries.number=25",
    "hbase.procedure.remote.dispatcher.delay.msec=1",
    "fs.file.impl=ForklessFileSystem",
    "hbase.hregion.memstore.mslab.enabled=false",
]
# In a short run on few cores, the server spends more on the optimizing compiler than it gets back.
_SERVER_ENVIRONMENT = os.environ | {"HBASE_OPTS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}

CODECS = [
    ("none", "hbase"),
    ("snappy", "hbase"),
    ("lz4", "hbase"),
    ("gz", "hbase"),
    ("zstd", "hbase"),
    ("zstd", "hadoop"),
]
ENCODINGS = ["none", "prefix", "diff", "fast_diff", "row_index_v1"]
BLOOMS = ["none", "row", "rowcol"]


@dataclass(frozen=True)
class Format:
    """The settings of a family's files. The defaults are those of hbulk."""

    compression: str = "snappy"
    zstd_layout: str = "hbase"
    encoding: str = "fast_diff"
    bloom: str = "row"

    def __str__(self) -> str:
        codec = f"zstd_{self.zstd_layout}" if self.compression == "zstd" else self.compression
        return f"{codec}-{self.encoding}-{self.bloom}"

    def settings(self) -> dict[str, str]:
        return {"compression": self.compression, "encoding": self.encoding, "bloom": self.bloom}

    def flags(self) -> list[str]:
        layout = ["--zstd-layout", self.zstd_layout] if self.compression == "zstd" else []
        return ["--compression", self.compression, "--block-encoding", self.encoding, "--bloom", self.bloom, *layout]


def every_format(blooms: Sequence[str] = BLOOMS) -> list[Format]:
    return [Format(*codec, encoding, bloom) for codec in CODECS for encoding in ENCODINGS for bloom in blooms]


class HBase:
    def __init__(self, folder: Path, judge: "subprocess.Popen[str]") -> None:
        self._folder = folder
        self._judge = judge
        self._table_numbers = itertools.count()

    @classmethod
    @contextmanager
    def started(cls, folder: Path, zstd_layout: str) -> Iterator["HBase"]:
        """A server knows one ZSTD layout, as a cluster does."""
        sources = sorted(_LAUNCHER.parent.glob("judge/*.java"))
        subprocess.run([_LAUNCHER, "compile", folder, *sources], check=True)
        try:
            codec = f"hbase.io.compress.zstd.codec={_ZSTD_CODECS[zstd_layout]}"
            subprocess.run([_LAUNCHER, "start", folder, codec, *_SETTINGS], check=True, env=_SERVER_ENVIRONMENT)
            command: list[str | Path] = [_LAUNCHER, "run", folder, "Judge"]
            with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as judge:
                try:
                    yield cls(folder, judge)
                finally:
                    judge.kill()
        finally:
            subprocess.run([_LAUNCHER, "stop", folder], check=True)

    def ask(self, command: str, body: Iterable[str] = (), **arguments: object) -> list[str]:
        assert self._judge.stdin
        assert self._judge.stdout
        head = "\t".join([command, *(f"{name}={value}" for name, value in arguments.items())])
        self._judge.stdin.writelines(f"{line}\n" for line in [head, *body, ""])
        self._judge.stdin.flush()
        answer: list[str] = []
        for line in self._judge.stdout:
            if line == "ok\n":
                return answer
            if line == "failed\n":
                break
            answer.append(line[:-1])
        raise AssertionError(f"HBase failed at `{head}`:\n" + "\n".join(answer)[:5000])

    def create(self, form: Format, splits: Iterable[str] = (), family: str = FAMILY, versions: int = 1) -> "Table":
        table = self.name_a_table(family)
        self.ask("create", splits, table=table.name, family=family, versions=versions, **form.settings())
        return table

    def name_a_table(self, family: str = FAMILY) -> "Table":
        """One that is yet to be created."""
        name = f"t{next(self._table_numbers)}"
        return Table(self, name, self._folder / "root/data/default" / name, family)

    def write(
        self, file: Path, form: Format, cells: Iterable[str], options: Iterable[str] = (), block_size: int = 1024
    ) -> Path:
        """Options are `tags`, `packed` (tag compression) and `mvcc`."""
        self.ask("write", cells, file=file, block_size=block_size, **form.settings(), **dict.fromkeys(options, True))
        return file

    def read(self, file: Path) -> list[str]:
        return self.ask("read", file=file)

    def describe(self, file: Path) -> dict[str, str]:
        return dict(line.split("=", 1) for line in self.ask("describe", file=file))

    def bloom_passes(self, file: Path, rows_and_columns: Iterable[str]) -> int:
        return int(self.ask("probe", rows_and_columns, file=file)[0])


@dataclass(frozen=True)
class Table:
    hbase: HBase
    name: str
    folder: Path
    family: str

    def files(self) -> set[Path]:
        """Store files on the server's disk. Those that a compaction replaced linger for a while."""
        return set(self.folder.glob(f"*/{self.family}/[0-9a-f]*"))

    def load(self, folder: Path) -> None:
        self.hbase.ask("load", table=self.name, folder=folder)

    def flush(self, cells: Iterable[str]) -> None:
        self.hbase.ask("flush", cells, table=self.name)

    def step(self, name: str, body: Iterable[str] = (), **arguments: object) -> None:
        self.hbase.ask("step", body, table=self.name, do=name, **arguments)

    def scan(self, view: View = NEWEST) -> list[str]:
        return self.hbase.ask("scan", view.columns, table=self.name, **view.arguments())

    def get(self, rows_and_columns: Iterable[str], view: View = NEWEST) -> list[str]:
        return self.hbase.ask("get", rows_and_columns, table=self.name, **view.arguments())

    def major_compact(self) -> set[Path]:
        """Returns the new files. The request only queues the work, so this waits for one in every store."""
        before = self.files()
        stores = {file.parent for file in before}
        self.hbase.ask("compact", table=self.name, start=True)
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            new = self.files() - before
            if {file.parent for file in new} == stores and self.hbase.ask("compact", table=self.name) == ["idle"]:
                return new
            time.sleep(0.02)
        raise AssertionError(f"the major compaction of {self.name} did not rewrite every store")
