"""A line that varies, as a table of its values, with such totals as mean something."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from fermi_mcts._sheet.flow import flow
from fermi_mcts._sheet.lines import Index, folded
from fermi_mcts._sheet.propagation import LEVEL, sampler
from fermi_mcts._sheet.rows import Computed, Row
from fermi_mcts._sheet.summands import summands
from fermi_mcts._units import PERCENT, Call, Unit, Unknown, currency_of, nodes, physical, sum_terms
from fermi_mcts._units.dimensions import TEMPERATURE, TIME
from fermi_mcts._units.draws import Draws, reduced
from fermi_mcts._units.natural import cancelled_unit
from fermi_mcts._units.rates import seconds_in
from fermi_mcts._units.things import must_cancel
from fermi_mcts._units.units import times_in, without_scale

MOST_NUMBERS = 10_000_000
"""The ranges of a large table's cells come from fewer draws, so that it holds no more than this."""


@dataclass(frozen=True, eq=False)
class Breakdown:
    computed: Computed
    row: Row
    summed: tuple[str, ...] = ()
    """The indexes that it is a total over."""

    @property
    def name(self) -> str:
        return self.row.line.stem if self.row.parts else self.row.line.name

    @property
    def indexes(self) -> tuple[Index, ...]:
        left = set(self.row.over) - set(self.summed)
        return tuple(each for each in self.computed.sheet.indexes if each.name in left)

    @property
    def unit(self) -> Unit:
        """The line's own, without any scale such as `$M`. Summed over time, a rate is an amount."""
        unit = without_scale(self.row.unit)[1]
        if period := self.period:
            return cancelled_unit(self.row.term.si * seconds_in(period), unit * period)
        return unit

    @property
    def values(self) -> Draws:
        """In `unit`, with an axis for each of `indexes`, and with the inputs at their medians."""
        assert self.row.term.cells
        return self._shown(self.row.term.cells.values)[..., 0]

    def ends(self, seed: int = 0) -> tuple[Draws, Draws]:
        """Each cell's 5th and 95th percentiles."""
        batches: list[Draws] = []
        for row, values in flow(self.computed, self.row, *sampler(self.computed, seed)):
            if row.line.name == self.row.line.name:
                batches.append(self._shown(values))
                if len(batches) * batches[0].size > MOST_NUMBERS:
                    break
        shares = [(1 - LEVEL) / 2, (1 + LEVEL) / 2]
        low, high = np.nanquantile(np.concatenate(batches, -1), shares, axis=-1, method="nearest")
        return low, high

    def total(self, *over: str) -> Breakdown | None:
        """Over these indexes, or all. None where it would mean nothing, as for prices."""
        over = over or tuple(each.name for each in self.indexes)
        total = replace(self, summed=(*self.summed, *over))
        has_gaps = total.period and not self.computed.timeline.gaps.keys().isdisjoint(over)
        return total if all(map(self._adds_up, over)) and not has_gaps else None

    @property
    def period(self) -> Unit | None:
        """What a total of rates over time is multiplied by."""
        return self.computed.timeline.period_summed(self.row.term.unit, self.row.over, self.summed)

    def _shown(self, si: Draws) -> Draws:
        with np.errstate(all="ignore"):
            total = reduced("sum", si, self.summed, self.computed.layout.indexes)
            scale, offset = self.row.scale_in(physical(self.unit))
            shown = (total * seconds_in(self.period or Unit()) - offset) / scale
        return shown.reshape(*(len(each.members) for each in self.indexes), -1)

    def _adds_up(self, index: str) -> bool:
        """Whether it can be summed over an index. Amounts can, and over time only rates can."""
        if self.row.line.name in _summed_lines(self.computed, index):
            return True
        unit = self.row.unit
        per = [name for name, power in unit.powers + must_cancel(unit.things) if power < 0]
        periods = [name for name, power in times_in(unit).items() if power < 0]
        if per != periods or "percent" in physical(unit) or unit.dimension == TEMPERATURE:
            return False
        if index in self.computed.timeline.periods:
            return bool(periods) and bool(currency_of(physical(unit)) or unit.things)
        return bool(currency_of(physical(unit)) or unit.things)


def breakdowns(computed: Computed) -> list[Breakdown]:
    """A table for each line that varies, with any exceptions, in the sheet's order."""
    parts = {name for row in computed.rows.values() for name in row.parts}
    rows = [
        row
        for name, row in computed.rows.items()
        if row.over and name not in parts and (row.parts or not row.is_implied)
    ]
    order = {folded(line.stem): n for n, line in reversed(list(enumerate(computed.sheet.lines)))}
    return [Breakdown(computed, e) for e in sorted(rows, key=lambda e: order[folded(e.line.stem)])]


def main_breakdown(computed: Computed) -> Breakdown | None:
    """The table of the varying line nearest to the answer, preferring one that it adds up."""
    varying = {each.row.line.name: each for each in breakdowns(computed)}
    depths = {computed.goal_name: 0}
    for row in reversed(computed.used) if varying else ():
        depth = depths[row.line.name] + (not row.is_implied)
        depths |= {name: min(depth, depths.get(name, depth)) for name in row.uses}
    added, goal = summands(computed), computed.goal.term.dimension

    def distance(name: str) -> tuple[bool, int, bool, bool]:
        row = computed.rows[name]
        is_factor = row.unit in (Unit(), PERCENT)
        return (
            name not in added,
            depths[name],
            is_factor,
            row.term.dimension not in (goal, goal / TIME),
        )

    nearest = min((name for name in depths if name in varying), key=distance, default=None)
    return varying[nearest] if nearest else None


def _summed_lines(computed: Computed, index: str) -> set[str]:
    """The lines that the sheet sums over an index, and those that it adds up to get them."""
    waiting = [
        node.arguments[0]
        for row in computed.rows.values()
        for node in (nodes(row.term.formula) if row.uses and not row.parts else ())
        if isinstance(node, Call) and node.function == "sum" and index in node.over
    ]
    names: set[str] = set()
    while waiting:
        for _, term in sum_terms(waiting.pop()):
            if isinstance(term, Unknown) and term.name not in names:
                names.add(term.name)
                waiting.append(computed.rows[term.name].term.formula)
    return names
