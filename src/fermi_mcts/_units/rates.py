"""Amounts per time: their period, and what becomes of them in a sum over time."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from fermi_mcts._units.dimensions import TIME
from fermi_mcts._units.registry import Unit
from fermi_mcts._units.terms import Term
from fermi_mcts._units.units import Quantity, physical


def growth_period(rate: Term) -> Unit | None:
    """The year of "6% a year"."""
    if rate.dimension != TIME**-1 or rate.unit.things:
        return None
    periods = [name for name, _ in rate.unit.powers if Unit.of(name).dimension == TIME]
    return Unit.of(periods[0].lstrip("0123456789")) if len(periods) == 1 else None


def period_summed(
    unit: Unit, indexes: Iterable[str], over: Iterable[str], periods: Mapping[str, Unit]
) -> Unit | None:
    """What turns a rate that varies by `indexes` into an amount, if it is summed `over` time.

    A cell that is for one month of one year lasts a month, whichever of the two is summed.
    """
    is_rate = any(n == -1 and Unit.of(name).dimension == TIME for name, n in unit.powers)
    if not is_rate or periods.keys().isdisjoint(over):
        return None
    lengths = (periods[name] for name in indexes if name in periods)
    return min(lengths, key=lambda each: Quantity(1, physical(each)).si)
