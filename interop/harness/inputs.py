"""Seeded inputs that reach the corners of the file format."""

import base64
from random import Random

from .cells import TIMESTAMP, cell
from .records import Record

# One to four bytes each in UTF-8. HBase's Bloom hash sign-extends the last bytes of a key, unlike stock Murmur.
_LETTERS = "abz09~\\éÿж€語😀"
_WORDS = ["", "Oslo", "Oslo", "Tromsø", 'a "quoted", word', "two\nlines", "tab\there", "0042", "x" * 130, "y" * 300]


def awkward_records(count: int, seed: int = 1) -> list[Record]:
    """Keys of any length and letter, some repeated and some the prefix of others; nulls, empty and equal values."""
    random = Random(seed)

    def key() -> str:
        return "".join(random.choices(_LETTERS, k=random.choice([1, 2, 3, 3, 4, 5, 6, 9, 70, 140])))

    def value() -> str | None:
        return random.choice([None, str(random.random()), random.choice(_WORDS), random.choice(_WORDS)])

    columns = ["name", "a", "addr", "address", "größe", "Zone", "q" * 140]
    return [{"id": key()} | {column: value() for column in columns} for _ in range(count)]


def long_key_records() -> list[Record]:
    """An index chunk of 128 KiB holds 17 such keys, and their shared prefix keeps them from being shortened."""
    return [{"id": f"{'k' * 8000}{number:05}", "n": str(number)} for number in range(600)]


def narrow_records(count: int) -> list[Record]:
    return [{"id": f"{number:x}{_LETTERS[number % len(_LETTERS)]}."[::-1]} for number in range(count)]


def huge_value_records() -> list[Record]:
    """Values many times the buffers of HBase's codecs: one that hardly compresses, and one that does."""
    noise = base64.b64encode(Random(1).randbytes(4_000_000)).decode()
    values = ["small", noise, "between", "to and fro, " * 250_000, "last"]
    return [{"id": f"row{number}", "text": value} for number, value in enumerate(values)]


def history_cells(rows: int, seed: int = 1) -> list[str]:
    """Several versions of each column under all four kinds of delete marker. Two seeds share no put's timestamp."""
    random = Random(seed)
    times = [TIMESTAMP - step * 10 - seed for step in (0, 1, 30, 70_000, 2**31)]
    cells: list[str] = []
    for number in range(rows):
        row = b"%03d" % number + Random(number).randbytes(number % 4)
        qualifiers = [b"a", b"ab", b"name", b"\xff\x00"]
        # Family markers sort among the versions of the empty qualifier, and HBase can skip them along with old
        # versions, so that its scan and its get disagree. No row here has both.
        if number % 3:
            qualifiers.append(b"")
        else:
            kinds = random.sample(["DeleteFamily", "DeleteFamilyVersion"], random.randrange(3))
            cells += [cell(row, b"", b"", random.choice(times), kind) for kind in kinds]
        for qualifier in qualifiers:
            for time in random.sample(times, random.randrange(4)):
                cells.append(cell(row, qualifier, random.choice([*_WORDS, str(time)]).encode(), time))
            for kind in ("Delete", "DeleteColumn"):
                if random.random() < 0.12:
                    cells.append(cell(row, qualifier, b"", random.choice(times), kind))
    return cells
