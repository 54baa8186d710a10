"""Plays a history on HBase and on hbulk, and compares what they read."""

import difflib
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from .hbase import HBase
from .hbulk import Hbulk
from .limits import Limits
from .sides import HBaseSide, HbulkSide
from .steps import Load, Read, Step


@dataclass(frozen=True)
class Difference:
    steps: list[Step]
    """As played, with no read but the last."""
    script: list[str]
    of_hbase: list[str]
    of_hbulk: list[str]

    def __str__(self) -> str:
        answers = difflib.unified_diff(self.of_hbase, self.of_hbulk, "HBase", "hbulk", lineterm="")
        return "\n".join([*(f"{step!r}," for step in self.steps), "", *self.script, "", *answers])


@dataclass(frozen=True)
class Comparer:
    hbase: HBase
    hbulk: Hbulk
    tally: Counter[str] = field(default_factory=Counter)
    """How many steps of each kind were played, and how many cells compared."""

    def first_difference(self, history: Sequence[Step], within_limits: bool = True) -> Difference | None:
        """The history starts with its `Create`."""
        folder = Path(tempfile.mkdtemp(dir=self.hbulk.folder))
        theirs, ours = HBaseSide(self.hbase.name_a_table()), HbulkSide(replace(self.hbulk, folder=folder))
        changes: list[Step] = []
        difference = None
        for step in Limits(history, theirs.table) if within_limits else history:
            self.tally[type(step).__name__] += 1
            if isinstance(step, Read):
                expected, found = theirs.read(step), ours.read(step)
                self.tally["cells"] += len(expected)
                if found != expected:
                    difference = Difference([*changes, step], ours.script, expected, found)
                    break
                continue
            changes.append(step)
            if isinstance(step, Load):
                files = theirs.write_files(step, folder / f"load-{len(changes)}")
                ours.load(files)
                theirs.table.load(files)
            else:
                ours.change(step)
                theirs.change(step)
        theirs.drop()
        return difference

    def shrink(self, difference: Difference, tries: int) -> Difference:
        """Leaves out ever shorter stretches of steps, for as long as the stores still differ."""
        length = len(difference.steps) // 2
        while length > 0:
            end = len(difference.steps) - 1
            while end > 1 and tries > 0:
                start, tries = max(1, end - length), tries - 1
                difference = self.first_difference(difference.steps[:start] + difference.steps[end:]) or difference
                end = min(start, len(difference.steps) - 1)
            length //= 2
        return difference
