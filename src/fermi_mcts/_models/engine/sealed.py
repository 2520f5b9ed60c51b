"""Files of raw bytes that are mapped into memory, and end in a seal that shows any damage."""

import mmap
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from fermi_mcts._files import replacing
from fermi_mcts._models.engine.core.bindings import Bytes


def write_sealed(path: Path, label: str, parts: Sequence[Bytes]) -> None:
    """The label names the format, and all else that the bytes depend on."""
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.writelines(part.data for part in parts)
        file.write(_seal(label, parts))


def read_sealed(path: Path, label: str, count: int, size: int) -> list[Bytes] | None:
    """`count` parts of `size` bytes, or None if the file is missing, stale or damaged."""
    try:
        with path.open("rb") as file:
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except (OSError, ValueError):
        return None
    if len(mapped) != count * size + len(_seal(label, [])):
        return None
    with suppress(AttributeError, OSError):  # Only Linux has huge pages, and not for every disk.
        mapped.madvise(mmap.MADV_HUGEPAGE)
    parts = list(np.frombuffer(mapped, np.uint8, count * size).reshape(count, size))
    return parts if mapped[count * size :] == _seal(label, parts) else None


def _seal(label: str, parts: Sequence[Bytes]) -> bytes:
    """Wrapping sums run at the speed of memory, where a hash would be most of a start."""
    checksum = 0
    for part in parts:
        words = part.view("<u8")
        sums = np.add.reduceat(words, np.arange(0, len(words), 1024))
        checksum = zlib.crc32(sums.data, checksum)
    return f"\n{label} {checksum:08x}\n".encode()
