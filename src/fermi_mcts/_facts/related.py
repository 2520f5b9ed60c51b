"""Almanac entries near a name, to anchor the model's guess."""

import math
from functools import cache
from typing import Literal

from fermi_mcts._facts.entries import load_almanac
from fermi_mcts._language.names import Wording, read_wording
from fermi_mcts._sheet.factors import Figure

# These say what is measured rather than of what, so sharing only them relates nothing.
_UNINFORMATIVE = frozenset(
    {"mass", "volume", "area", "surface", "length", "width", "height", "depth", "thickness"}
    | {"diameter", "radius", "size", "distance", "speed", "density", "energy", "power", "price"}
    | {"duration", "time", "lifetime", "share", "rate", "use", "produced", "person"}
    | {"from", "to", "with", "large", "small"}
)


def related_facts(name: str, unit: str | None, count: int) -> list[Figure]:
    """Up to `count` entries that fit `unit` (None: any), by idf-weighted overlap, best last."""
    wording = read_wording(name)
    words = wording.words
    postings = _postings()
    positions = {position for word in words - _UNINFORMATIVE for position in postings.get(word, ())}
    almanac = load_almanac()

    def similarity(position: int) -> float:
        # The cosine, less the name's own norm, which is the same for every entry.
        return max(
            _weight(words & known.words) / math.sqrt(_weight(known.words))
            for known in map(read_wording, almanac[position].names)
        )

    nearest: list[Figure] = []
    for position in sorted(sorted(positions), key=similarity, reverse=True):
        if len(nearest) >= count:
            break
        entry = almanac[position]
        if unit is not None and not entry.quantity.fits(unit):
            continue
        # A nation's population would be a misleading anchor for its "people per bakery".
        is_number = entry.quantity.fits("") and entry.period is None
        if not is_number or _number_kind(read_wording(entry.names[0])) == _number_kind(wording):
            nearest.append(entry.figure())
    return nearest[::-1]


def _number_kind(wording: Wording) -> Literal["share", "ratio", "count"]:
    if not wording.words.isdisjoint({"share", "efficiency", "factor", "salinity"}):
        return "share"
    return "ratio" if wording.per else "count"


def _weight(words: frozenset[str]) -> float:
    idf = _idf()
    return math.fsum(idf[word] ** 2 for word in words)  # fsum: ties must not hang on set order.


@cache
def _postings() -> dict[str, set[int]]:
    postings: dict[str, set[int]] = {}
    for position, entry in enumerate(load_almanac()):
        for wording in map(read_wording, entry.names):
            for word in wording.words:
                postings.setdefault(word, set()).add(position)
    return postings


@cache
def _idf() -> dict[str, float]:
    entries = len(load_almanac())
    return {word: math.log(entries / len(found)) for word, found in _postings().items()}
