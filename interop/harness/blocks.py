"""The block framing of an HFile, read with neither HBase nor hbulk."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import google_crc32c

_HEADER = struct.Struct(">8siiqBii")
_TRAILER_SIZE = 4096
_CRC32C = 2


@dataclass(frozen=True)
class Block:
    magic: bytes
    start: int
    payload: slice
    checksums: slice
    bytes_per_checksum: int

    def right_checksums(self, file: bytes) -> bytes:
        covered = file[self.start : self.payload.stop]
        step = self.bytes_per_checksum
        return b"".join(google_crc32c.value(covered[at : at + step]).to_bytes(4) for at in range(0, len(covered), step))


def blocks(file: bytes) -> Iterator[Block]:
    start = 0
    while start < len(file) - _TRAILER_SIZE:
        magic, size_after_header, _, _, checksum_type, step, checked_size = _HEADER.unpack_from(file, start)
        assert checksum_type == _CRC32C, f"the block at {start} has no CRC32C"
        payload = slice(start + _HEADER.size, start + checked_size)
        end = payload.start + size_after_header
        yield Block(magic, start, payload, slice(payload.stop, end), step)
        start = end
    assert start == len(file) - _TRAILER_SIZE, "the blocks do not end at the trailer"


def assert_checksums(file: bytes) -> None:
    """HBase cannot judge these: on a wrong one it logs a warning and reads on."""
    for block in blocks(file):
        assert file[block.checksums] == block.right_checksums(file), f"wrong checksum in the block at {block.start}"


def hfiles(folder: Path) -> set[Path]:
    """The HFiles anywhere under a folder, known by their trailers."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path for path in files if path.read_bytes()[-_TRAILER_SIZE:].startswith(b'TRABLK"$')}
