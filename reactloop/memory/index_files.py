"""Erase what Chroma's vector index writes to disk by accident.

Chroma's index, hnswlib, reserves room for 100 vectors, and saves that room without clearing it.
So its files hold whatever the process kept there before: a forgotten entry, or even a key.
"""

import struct
from pathlib import Path

# header.bin begins with a version, an offset, the room, the count of vectors, and the size of each.
HEADER = struct.Struct("<iQQQQ")
KNOWN_VERSION = 1
LENGTH_BYTES = 4  # length.bin holds one float for each vector


def erase_unused_room(database: Path) -> None:
    """Write zeros over the part of each index file that holds no vector."""
    for header in database.glob("*/header.bin"):
        content = header.read_bytes()
        if len(content) < HEADER.size:  # a crash or a full disk cut it short
            continue
        version, _, _, count, vector_bytes = HEADER.unpack_from(content)
        if version == KNOWN_VERSION:  # in another layout, the zeros might land on vectors
            erase_from(header.with_name("data_level0.bin"), count * vector_bytes)
            erase_from(header.with_name("length.bin"), count * LENGTH_BYTES)


def erase_from(path: Path, start: int) -> None:
    """Write zeros from a position to the end of a file, which keeps its size."""
    unused = path.stat().st_size - start
    if unused > 0:
        with path.open("r+b") as file:
            file.seek(start)
            file.write(bytes(unused))
