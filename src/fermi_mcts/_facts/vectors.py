"""What each name is about, as a vector. A name's place is left out, and is weighed apart.

The shipped vectors are keyed by name, and a name that has none is embedded when they are read.
"""

import threading
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from fermi_mcts._facts.almanac import almanac, keys_of, rows_of
from fermi_mcts._facts.embedder import Embedder, Vectors, embedder_folder, normalised
from fermi_mcts._facts.entries import FOLDER, Entry, constants
from fermi_mcts._facts.places import Place, topic_of
from fermi_mcts._facts.references import ReferenceTopic, topics

VECTORS = FOLDER / "vectors.npz"
PROBE = "people per dentist"
"""Its vector is shipped too, and tells whether the embedder is the one that made the others."""

_LOADING = threading.Lock()


class Meanings:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        with np.load(VECTORS) as stored:
            self._axes = stored["axes"].astype(np.float32)
            if not self._embedded([PROBE])[0] @ stored["probe"] > 0.999:
                raise embedder.damaged()
            names = indexed_names()
            keys = np.concatenate([almanac().keys, keys_of(names[len(almanac().keys) :])])
            rows, missing = rows_of(keys, stored["keys"])
            self._vectors = stored["vectors"][rows].astype(np.float32)
        self._vectors[missing] = self._embedded([topic_of(names[each]) for each in missing])
        self._lengths = np.sqrt(np.einsum("ij,ij->i", self._vectors, self._vectors))
        self._cosines = lru_cache(maxsize=32)(self._cosines_with)

    def similar(self, text: str, place: Place | None, count: int) -> Iterator[tuple[float, Entry]]:
        """Entries with their cosines, the nearest first. A table gives its row for `place`."""
        cosines = self._cosines(text)
        best = np.argpartition(-cosines, count)[:count]
        for row in sorted(map(int, best), key=lambda row: (-cosines[row].round(4), row)):
            if entry := self._entry(row, place):
                yield float(cosines[row]), entry

    def _cosines_with(self, text: str) -> Vectors:
        cosines: Vectors = self._vectors @ self._embedded([text])[0] / self._lengths
        return cosines

    def _entry(self, row: int, place: Place | None) -> Entry | None:
        if (other := row - len(almanac().names)) < 0:
            return almanac().entry(row)
        found = _others()[other]
        return found if isinstance(found, Entry) else found.entry(place.name if place else None)

    def _embedded(self, texts: Sequence[str]) -> Vectors:
        return normalised(self._embedder.embed(texts) @ self._axes)


def meanings() -> Meanings | None:
    """None if the user wants no embedder. Questions that start together load it once."""
    with _LOADING:
        folder = embedder_folder()
        return _loaded(folder) if folder else None


@cache
def _loaded(folder: Path) -> Meanings:
    return Meanings(Embedder(folder))


def indexed_names() -> list[str]:
    return almanac().names + [each.names[0] for each in _others()]


@cache
def _others() -> list[Entry | ReferenceTopic]:
    return [*constants(), *topics()]
