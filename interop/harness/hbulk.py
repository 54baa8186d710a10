"""The hbulk binary, run as a user would."""

import json
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .cells import TIMESTAMP
from .hbase import Format
from .records import Key


@dataclass(frozen=True)
class Hbulk:
    binary: Path
    folder: Path

    @property
    def store(self) -> Path:
        return self.folder / "store"

    def run(self, *args: object) -> str:
        command = [str(word) for word in (self.binary, *args)]
        environment = {"HBULK_STORE": str(self.store)}
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, f"{' '.join(command)} ended with {done.returncode}: {done.stderr}"
        return done.stdout

    def shell(self, commands: Iterable[str]) -> str:
        script = self.folder / "script.hbase"
        script.write_text("".join(f"{command}\n" for command in commands))
        return self.run("shell", script)

    def report(self, *args: object) -> Any:
        return json.loads(self.run(*args, "--json"))

    def build(self, source: Path, key: Key, form: Format, *flags: object) -> Path:
        out = self.folder / "built"
        self.run("build", source, "--key", key.recipe, "--out", out, "--timestamp", TIMESTAMP, *form.flags(), *flags)
        return out

    def scan(self, table: str, *flags: object) -> list[str]:
        return self.run("scan", table, "--format", "cells", *flags).splitlines()

    def inspect(self, file: Path) -> list[str]:
        return self.run("inspect", file, "--cells").splitlines()
