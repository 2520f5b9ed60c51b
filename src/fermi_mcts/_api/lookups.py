"""`lookup`: the figures that are known for a name, with no language model."""

from fermi_mcts._errors import InputError
from fermi_mcts._facts import Near, find_fact, nearest
from fermi_mcts._record import Record
from fermi_mcts._sheet.factors import Figure
from fermi_mcts._sheet.lines import checked_question
from fermi_mcts._units import Quantity, portable_unit, read_unit

MOST_FOUND = 50


class Fact(Record):
    name: str
    value: float
    unit: str
    low: float
    high: float
    """With `low`, a 90% range."""
    source: str
    """Such as "World Bank, 2023", "constant", or "almanac", which is model-written."""
    same: bool
    """Whether it is the very quantity that was named, and so what a `?` line would take."""
    derived_from: str | None = None
    """The entry that was scaled by population, turned over or put in another period to get it."""


def lookup(name: str, *, unit: str | None = None, count: int = 5) -> list[Fact]:
    """The `count` known figures nearest in meaning to `name`, of those that fit `unit`."""
    if not isinstance(name, str) or not name.strip():
        raise InputError('Name a quantity, such as "people per dentist".')
    if not isinstance(count, int) or not 1 <= count <= MOST_FOUND:
        raise InputError(f"The count must be a whole number from 1 to {MOST_FOUND}.")
    name = checked_question(name)
    unit = None if unit is None else portable_unit(read_unit(unit))
    same = find_fact(name, unit)
    facts = [_fact(same, _source(same), unit, same=True)] if same else []
    others = (_near_fact(each, unit) for each in nearest(name, unit, count + 1))
    return [*facts, *(each for each in others if not (same and each.name == same.name))][:count]


def _source(figure: Figure) -> str:
    return figure.citation.document if figure.citation else figure.source


def _near_fact(near: Near, unit: str | None) -> Fact:
    fact = _fact(near.entry.figure(near.quantity, near.name), near.entry.origin, unit, same=False)
    listed = near.entry.names[0]
    return fact.model_copy(update={"derived_from": None if near.name == listed else listed})


def _fact(figure: Figure, source: str, unit: str | None, *, same: bool) -> Fact:
    factor = figure.factor()
    ends = (Quantity(each, factor.unit) for each in (factor.low, factor.value, factor.high))
    low, value, high = (each if unit is None else each.to(unit) for each in ends)
    return Fact(
        name=figure.name,
        value=value.value,
        unit=value.unit,
        low=low.value,
        high=high.value,
        source=source,
        same=same,
    )
