"""A line that varies, for a program that has only single cells."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fermi_mcts._export.conversions import Scale
from fermi_mcts._sheet import Breakdown, Computed, Index, Line
from fermi_mcts._units import Call, Formula, Unit, Unknown, fold
from fermi_mcts._units.cells import Place
from fermi_mcts._units.formula import with_operands


class CellNames(NamedTuple):
    """The names of some cells, with an axis for each index in `over`."""

    over: tuple[str, ...]
    names: NDArray[Any]

    def narrowed(self, place: Place) -> CellNames:
        names = self.names[(*(place.get(index, slice(None)) for index in self.over), ...)]
        return CellNames(tuple(index for index in self.over if index not in place), names)


def indexes_in(formula: Formula, grids: Mapping[str, CellNames]) -> set[str]:
    """Those that it varies by."""

    def visit(node: Formula, parts: list[set[str]]) -> set[str]:
        if isinstance(node, Unknown) and node.name in grids:
            return set(grids[node.name].over)
        return set().union(*parts) - set(node.over if isinstance(node, Call) else ())

    return fold(formula, visit)


def of_cells(formula: Formula, place: Place, grids: Mapping[str, CellNames]) -> Formula:
    """The formula for one place. A total, which must be of a name, gets each of its cells."""

    def visit(node: Formula, parts: list[Formula]) -> Formula:
        match node:
            case Unknown(name) if name in grids:
                cells = grids[name].narrowed(place)
                return node if cells.over else Unknown(cells.names.item())
            case Call(function, (Unknown(name),), over) if over:
                kept = {index: at for index, at in place.items() if index not in over}
                names = grids[name].narrowed(kept).names.flat
                return Call(function, tuple(map(Unknown, names)), over)
        return with_operands(node, parts)

    return fold(formula, visit)


def is_series(computed: Computed, index: Index) -> bool:
    """Whether its members follow on, as years do, so that a line may join them."""
    try:
        steps = set(np.diff(list(map(float, index.members))).round(9))
    except ValueError:
        return index.name in computed.timeline.periods and len(index.members) > 1
    return len(steps) == 1 and (index.name in computed.timeline.periods or len(index.members) > 2)


def index_across(computed: Computed, indexes: Sequence[Index]) -> Index:
    """The index that runs across a table or a chart."""
    return next((each for each in indexes[::-1] if is_series(computed, each)), indexes[-1])


def labels_of(indexes: Iterable[Index]) -> list[str]:
    """One for each of their cells, such as "Cork, 2027". Of no indexes, one that is empty."""
    return list(map(", ".join, product(*(each.members for each in indexes))))


def in_rows(cells: NDArray[Any], indexes: Sequence[Index], axis: Index) -> NDArray[Any]:
    """With `axis` across, and a row for each of the `labels_of` the other indexes."""
    return np.moveaxis(cells, indexes.index(axis), -1).reshape(-1, len(axis.members))


class Total(NamedTuple):
    unit: Unit
    factor: float
    """What the sum of the cells is multiplied by: 12, for the months in each year."""


@dataclass(frozen=True, eq=False)
class NumericTable:
    name: str
    line: Line
    indexes: tuple[Index, ...]
    axis: Index
    scale: Scale
    cells: NDArray[Any]
    """The names of its entries."""
    written: Formula | None = None
    """The formula of all its cells, if they have one."""
    breakdown: Breakdown | None = None
    """None for a table that is only a part of its line's formula."""

    @property
    def is_index(self) -> bool:
        return bool(self.breakdown and self.breakdown.row.is_index)

    def total(self, over: Sequence[Index]) -> Total | None:
        """None where it would mean nothing."""
        total = self.breakdown and self.breakdown.total(*(each.name for each in over))
        if not total or self.is_index:
            return None
        unit, period = self.scale.unit, total.period
        if period is None:
            return Total(unit, 1)
        return Total(
            total.unit, float(f"{Scale(unit * period).size / Scale(total.unit).size:.14g}")
        )
