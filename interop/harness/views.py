"""The ways to read a table, for both stores. Keys are escaped, as in a cell's line."""

from dataclasses import dataclass, fields

LATEST = 2**63 - 1
ALL_VERSIONS = 1000


@dataclass(frozen=True)
class View:
    versions: int = 1
    raw: bool = False
    reverse: bool = False
    start: str = ""
    stop: str = ""
    since: int = 0
    until: int = LATEST
    columns: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"View({', '.join(f'{name}={value!r}' for name, value in self._chosen().items())})"

    def _chosen(self) -> dict[str, object]:
        return {each.name: value for each in fields(self) if (value := getattr(self, each.name)) != each.default}

    def arguments(self) -> dict[str, object]:
        """For the judge, which takes the columns apart from these."""
        return {name: value for name, value in vars(self).items() if name != "columns"}

    def flags(self) -> list[str]:
        chosen = {name: value for name, value in self._chosen().items() if name != "columns"}
        flags = [f"--{name}" if value is True else f"--{name}={value}" for name, value in chosen.items()]
        return flags + [f"--column={column}" for column in self.columns]


NEWEST = View()
EVERY_VERSION = View(versions=ALL_VERSIONS)
RAW = View(versions=ALL_VERSIONS, raw=True)
