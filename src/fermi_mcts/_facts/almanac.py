"""The almanac: text files of entries, and a shipped index from a name's words to its lines.

The index is keyed by name, so a line whose value is corrected needs no new one, and a name that it
lacks is indexed when the almanac is read. `python -m tools.almanac_index` builds it.
"""

import zlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fermi_mcts._facts.entries import FOLDER, Entry, entry_lines, read_entry
from fermi_mcts._facts.names import wording_of

WORDS = FOLDER / "words.npy"

Keys = NDArray[np.uint64]


class Almanac:
    def __init__(self, folder: Path) -> None:
        self._lines = [line for file in sorted(folder.glob("*.txt")) for line in entry_lines(file)]
        labels = [line.partition(":")[0].strip().split(" | ") for line in self._lines]
        self.names = [name for label in labels for name in label]
        """Of every entry, in order. An entry may have several."""
        self._line_of = np.repeat(np.arange(len(labels)), list(map(len, labels)))
        self.keys = keys_of(self.names)
        known, words = np.load(WORDS)
        rows, missing = rows_of(self.keys, known)
        self._words = words[rows]
        self._words[missing] = word_keys(self.names[each] for each in missing)

    def entries(self) -> list[Entry]:
        return list(map(read_entry, self._lines))

    def entry(self, name: int) -> Entry:
        """That of `names[name]`. A line is read only when it is needed."""
        return read_entry(self._lines[self._line_of[name]])

    def named(self, words: frozenset[str]) -> list[Entry]:
        [key] = keys_of([_spelt(words)])
        return [self.entry(int(name)) for name in np.flatnonzero(self._words == key)]


@cache
def almanac() -> Almanac:
    return Almanac(FOLDER / "almanac")


def keys_of(texts: Iterable[str]) -> Keys:
    """Two quick checksums of each, since one of 32 bits would meet its like among so many."""
    encoded = (text.encode(errors="replace") for text in texts)
    return np.array([zlib.crc32(each) << 32 | zlib.adler32(each) for each in encoded], np.uint64)


def word_keys(names: Iterable[str]) -> Keys:
    return keys_of(_spelt(wording_of(name).words) for name in names)


def rows_of(keys: Keys, known: Keys) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each key's place among the known ones, which are sorted; and which keys have none."""
    rows = np.searchsorted(known, keys).clip(max=len(known) - 1)
    return rows, np.flatnonzero(known[rows] != keys)


def _spelt(words: frozenset[str]) -> str:
    return " ".join(sorted(words))
