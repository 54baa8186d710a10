"""The disk's floor: nothing that syncs so many bytes can be faster than a plain write of them."""

import errno
import mmap
import os
import time
from pathlib import Path

from .lines import Line
from .measure import Sample

_PIECE = 4 << 20
_SECTOR = 4096


def floor(size: int, folder: Path) -> dict[Line, Sample]:
    samples = {Line.DISK_BUFFERED: _write(size, folder / "buffered", 0)}
    try:
        samples[Line.DISK_DIRECT] = _write(size, folder / "direct", os.O_DIRECT)
    except OSError as error:
        if error.errno != errno.EINVAL:  # The answer of a file system that has no O_DIRECT.
            raise
    return samples


def _write(size: int, path: Path, flags: int) -> Sample:
    # O_DIRECT needs aligned memory and lengths; random bytes give a disk that compresses no help.
    with mmap.mmap(-1, _PIECE) as memory, memoryview(memory) as piece:
        piece[:] = os.urandom(_PIECE)
        left = size + -size % _SECTOR
        os.sync()
        start = time.perf_counter()
        file = os.open(path, os.O_WRONLY | os.O_CREAT | flags, 0o600)
        try:
            while left > 0:
                left -= os.write(file, piece[:left])
            os.fsync(file)
        finally:
            os.close(file)
        return Sample(time.perf_counter() - start, output_bytes=size)
