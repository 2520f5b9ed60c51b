"""Amounts per time: their period, and what becomes of them in a sum over time."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from fermi_mcts._units.dimensions import COUNT, LENGTH, TIME
from fermi_mcts._units.registry import Unit, measure_symbol
from fermi_mcts._units.terms import Term
from fermi_mcts._units.things import WORKING
from fermi_mcts._units.units import Quantity, physical, times_in

HOUR = 3600


@dataclass(frozen=True)
class Timeline:
    """The indexes of a sheet that are named as a time."""

    periods: Mapping[str, Unit] = field(default_factory=dict)
    """By index, the time that each of its members lasts."""
    gaps: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """By index, the first two members that do not follow on."""
    levels_run: bool = False
    """Whether a power or a speed goes on through each member's time. See `may_be_level`."""

    def shortest(self, indexes: Iterable[str]) -> Unit | None:
        """The time that a cell lasts: that of the shortest of its indexes."""
        lengths = (self.periods[name] for name in indexes if name in self.periods)
        return min(lengths, key=seconds_in, default=None)

    def period_summed(
        self, unit: Unit, indexes: Iterable[str], over: Collection[str]
    ) -> Unit | None:
        """What turns a rate that varies by `indexes` into an amount, if summed `over` time."""
        if self.periods.keys().isdisjoint(over) or not is_rate(unit):
            return None
        return self.shortest(indexes) if self.levels_run or not may_be_level(unit) else None


def is_rate(unit: Unit) -> bool:
    """Whether it is per time, however spelt: `kW * EUR/kWh` is, and `EUR/month * week` is not."""
    times = times_in(unit)
    below = [seconds_of(name) for name, power in times.items() if power == -1]
    if unit.dimension == COUNT:  # Hours a year
        above = (seconds_of(name) for name, power in times.items() if power == 1)
        return bool(below) and min(above, default=max(below)) < max(below)
    is_per_time = bool(below) and sum(times.values()) == -1
    return is_per_time or dict(unit.dimension.powers).get("s") in (-1, -3)  # A power has s⁻³.


def may_be_level(rate: Unit) -> bool:
    """Whether its sum over years may as well keep its unit, as that of megawatts installed does."""
    below = (seconds_of(name) for name, power in times_in(rate).items() if power < 0)
    longest, dimension = max(below, default=0), rate.dimension
    if dimension == COUNT:  # `order/month * day` may be so many orders.
        return any(power > 0 and name not in ("person", WORKING) for name, power in rate.things)
    if dimension == LENGTH / TIME:
        return longest <= HOUR
    if not longest and dict(dimension.powers).get("s") == -1:
        return len(rate.powers) == 1  # Hz, but not `kW * EUR/kWh`
    return longest <= 1


def growth_period(rate: Term) -> Unit | None:
    """The period of a growth rate: the year of "6% a year"."""
    if rate.dimension != TIME**-1 or rate.unit.things:
        return None
    periods = list(times_in(rate.unit))
    return Unit.of(periods[0].lstrip("0123456789")) if len(periods) == 1 else None


def seconds_in(period: Unit) -> float:
    return Quantity(1, physical(period)).si


def seconds_of(symbol: str) -> float:
    return measure_symbol(symbol).scale
