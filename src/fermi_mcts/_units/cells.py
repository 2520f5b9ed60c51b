"""A value for each member of up to three indexes, such as sites and years."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fermi_mcts._units.draws import Draws, applied, reduced
from fermi_mcts._units.errors import FormulaError

Indexes = Mapping[str, Sequence[str]]
"""All those of a sheet, in its order, each with its members."""
Place = Mapping[str, int]
"""Some indexes, each with the position of one of its members."""


@dataclass(frozen=True, eq=False)
class Cells:
    indexes: Indexes
    over: tuple[str, ...]
    """The indexes that it varies by."""
    values: Draws
    """In SI units, and nan where there is none. Each of `indexes` has an axis, whose length is 1
    unless it is in `over`. A last axis is for draws, so that all values broadcast together."""

    @staticmethod
    def along(indexes: Indexes, name: str, values: Sequence[float]) -> Cells:
        return Cells(indexes, (name,), np.reshape(values, shape_of(indexes, [name])))

    @staticmethod
    def gathered(indexes: Indexes, parts: Sequence[tuple[Place, Cells | float]]) -> Cells:
        """Each part in its place, over any earlier one."""
        named = {name for place, part in parts for name in (*place, *_over(part))}
        over = tuple(name for name in indexes if name in named)
        placed = [(place, _values(part)) for place, part in parts]
        return Cells(indexes, over, gather(indexes, over, placed))

    @property
    def largest(self) -> float:
        """The value that is farthest from zero."""
        if np.isnan(self.values).all():
            self.check()
            return math.nan
        return float(self.values.flat[np.nanargmax(np.abs(self.values))])

    def check(self) -> None:
        if members := self.first_gap():
            raise FormulaError(
                f"It has no value for {', '.join(members)}, where the formula divides by zero, "
                "overflows or has no real result."
            )

    def first_gap(self) -> list[str]:
        """The members of the first cell that has no value, if there is one."""
        gaps = np.argwhere(np.isnan(self.values))
        place = dict(zip(self.indexes, gaps[0], strict=False)) if len(gaps) else {}
        return [self.indexes[name][place[name]] for name in self.over if place]

    def joined(self, function: str, parts: Sequence[Cells | float]) -> Cells:
        """A function of `parts`, among which are these cells."""
        named = {name for part in parts for name in _over(part)}
        with np.errstate(all="ignore"):
            values = applied(function, list(map(_values, parts)))
        return Cells(self.indexes, tuple(name for name in self.indexes if name in named), values)

    def reduced(self, function: str, over: Collection[str]) -> Cells:
        with np.errstate(all="ignore"):
            values = reduced(function, self.values, over, self.indexes)
        return replace(self, over=self._without(over), values=values)

    def narrowed(self, place: Place) -> Cells:
        values = narrow(self.indexes, self.values, place)
        return replace(self, over=self._without(place), values=values)

    def __neg__(self) -> Cells:
        return replace(self, values=-self.values)

    def _without(self, names: Collection[str]) -> tuple[str, ...]:
        return tuple(name for name in self.over if name not in names)


def shape_of(indexes: Indexes, over: Collection[str], draws: int = 1) -> tuple[int, ...]:
    return (*(len(members) if name in over else 1 for name, members in indexes.items()), draws)


def size_of(indexes: Indexes, over: Iterable[str]) -> int:
    return math.prod(len(indexes[name]) for name in over)


def gather(indexes: Indexes, over: Collection[str], parts: Sequence[tuple[Place, Draws]]) -> Draws:
    draws = max(values.shape[-1] if values.ndim else 1 for _, values in parts)
    whole = np.full(shape_of(indexes, over, draws), np.nan)
    for place, values in parts:
        whole[_slices(indexes, place)] = values
    return whole


def narrow(indexes: Indexes, values: Draws, place: Place) -> Draws:
    """The values at a place. Along an axis that they do not vary by, they stay as they are."""
    lengths = dict(zip(indexes, values.shape[:-1], strict=False))
    return values[
        _slices(lengths, {name: n for name, n in place.items() if lengths.get(name, 1) > 1})
    ]


def _slices(names: Iterable[str], place: Place) -> tuple[slice, ...]:
    return tuple(slice(place[n], place[n] + 1) if n in place else slice(None) for n in names)


def _over(part: Cells | float) -> tuple[str, ...]:
    return part.over if isinstance(part, Cells) else ()


def _values(part: Cells | float) -> Draws:
    return part.values if isinstance(part, Cells) else np.asarray(part)
